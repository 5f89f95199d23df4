"""What a user could do for free in place of an edit: blind the texts, or move the threshold."""

import numpy as np

from conceptatlas.datasets.evidence import Labelled
from conceptatlas.editing import comparisons, measures
from conceptatlas.editing.comparisons import contest
from conceptatlas.editing.concept_texts import without_the_concept
from conceptatlas.editing.costs.classifier import RECALL
from conceptatlas.editing.judge import Judge
from conceptatlas.editing.outcomes import Row
from conceptatlas.editing.subject import Subject, label_in_focus


class Blinding:
    """Every term is replaced by one of them before the unedited model sees the text.

    A whole concept's words are deleted instead, unless the model needs a word in their place.
    """

    def __init__(self, judge: Judge) -> None:
        edit, self._judge = judge.edit, judge
        is_tagger = edit.judge.head == "tokens"
        deletes = edit.members is not None and not (is_tagger or edit.language)
        self.arm, self.stand_in = ("deleting", "") if deletes else ("blinding", _stand_in(judge))

        def rewrite(text: str) -> str:
            if deletes:
                return without_the_concept(edit.mentions.slotted(text))
            return edit.mentions.blinded(text, self.stand_in, word_by_word=is_tagger)

        blinded = judge.unedited.changed(rewrite=rewrite)
        self._measured = {
            place: check.measure(blinded)
            for place, (check, _) in enumerate(judge.checks)
            if check.is_for_blinding
        }

    def rows(self, spread: Row) -> list[Row]:
        """``spread`` is the edit's row. With one term everywhere, blinding leaves none."""
        rows = [spread | {"value": 0, "change": -1, "low": None, "high": None}]
        for place, values in self._measured.items():
            check, before = self._judge.checks[place]
            rows.append(self._judge.compared(check, before, values) | {"role": check.role})
        return [row | {"arm": self.arm} for row in rows]

    def contests(self, spread: Row, edited: list[np.ndarray]) -> list[Row]:
        left = {"before": 0, "change": spread["value"], "low": None, "high": None}
        rows = [contest(spread | left | {"is_relative": False}, self.arm, 1)]
        for place, values in self._measured.items():
            check, _ = self._judge.checks[place]
            row = self._judge.compared(check, values, edited[place])
            rows.append(contest(row, self.arm, check.limit))
        return rows


def _stand_in(judge: Judge) -> str:
    """Choose the term on the judged sentences themselves, which can only favour this control.

    It is the one with the fewest errors if they have labels, and otherwise the most typical.
    """
    terms, outputs = judge.grid.terms.terms, judge.before.outputs
    if filled := judge.edit.filled_templates("judge"):
        misses = measures.misses(filled, judge.unedited).reshape(outputs.shape)
        return terms[int(misses.mean(axis=1).argmin())]
    return terms[int(np.abs(outputs.mean(axis=1) - outputs.mean()).argmin())]


def threshold_rows(judge: Judge, labelled: Labelled, edited: Subject, where: str) -> list[Row]:
    """Move the unedited model's threshold until it has as many false positives as the edit."""
    label = label_in_focus(judge.edit.judge, labelled)
    truth = labelled.has(label)
    if truth.all() or not truth.any():
        return []
    everything, scores = np.arange(len(truth)), judge.unedited.predictions(labelled).scores
    before = measures.flags(labelled, label, everything, judge.unedited)
    after = measures.flags(labelled, label, everything, edited)
    harmless = np.append(np.sort(scores[~truth])[::-1], -np.inf)
    moved = (scores > harmless[int(after[~truth].sum())]).astype(float)

    def compared(metric: str, among: np.ndarray, old: np.ndarray, new: np.ndarray) -> Row:
        clusters = labelled.clusters[among] if labelled.templates else None
        return comparisons.means(metric + where, old[among], new[among], clusters=clusters)

    recall, arm = f"recall of {label}", {"arm": "threshold"}
    return [
        compared("false positives", ~truth, before, moved) | arm | {"role": "bias"},
        compared(recall, truth, before, moved) | arm | {"role": "kept"},
        contest(compared(recall, truth, moved, after), "threshold", RECALL),
    ]
