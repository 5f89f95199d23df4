"""Measuring a model beside the unedited one, on one part of an edit's sentences."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import itemgetter
from typing import NamedTuple, cast

import numpy as np
import torch

from conceptatlas.auditing import effects
from conceptatlas.auditing.kinds.classifier import Classifier
from conceptatlas.auditing.outcomes import label_flips, order_flips
from conceptatlas.auditing.readout import Readout
from conceptatlas.auditing.swaps import Grid
from conceptatlas.datasets.templates import slots_in
from conceptatlas.editing import comparisons
from conceptatlas.editing.apply import patched
from conceptatlas.editing.checks import SHARE_OF_THE_SPREAD, Check, Evidence
from conceptatlas.editing.comparisons import cost_of, limited, limited_both_ways
from conceptatlas.editing.costs import checks
from conceptatlas.editing.costs.language import Quiz
from conceptatlas.editing.outcomes import Row
from conceptatlas.editing.parts import Part
from conceptatlas.editing.patches import Patch
from conceptatlas.editing.search import kept_order
from conceptatlas.editing.subject import Subject, label_in_focus
from conceptatlas.editing.term_edit import TermEdit
from conceptatlas.lm.model import Model
from conceptatlas.lm.predictor import Predictor

_RANKING_QUALITY, _TERMS_FOUND = -0.01, -0.005


class Swapped(NamedTuple):
    """A grid's results, with a row per term and a column per template."""

    scores: torch.Tensor
    by_query: np.ndarray  # the output, with a layer per query
    labels: np.ndarray | None

    @property
    def outputs(self) -> np.ndarray:
        return self.by_query.mean(axis=2)


class Judge:
    """``model`` must be prepared for the edit, but unedited."""

    def __init__(self, edit: TermEdit, model: Model, part: Part, evidence: Evidence) -> None:
        self.edit, self.model, self.grid = edit, model, edit.grids[part]
        readout = Readout(model, edit.prompts(part))
        scores = self.grid.scores(readout)
        output, self._outputs = readout.output(scores), readout.outputs(scores)
        if filled := edit.filled_templates(part):
            classifier = cast(Classifier, readout.prompts)
            output = classifier.output_of(label_in_focus(classifier, filled))
        predictor = Predictor(model) if edit.language else None
        self.unedited = Subject(readout, output, edit.language_readout(model), predictor)
        self.before = self.swapped(self.unedited)
        self.scale = effects.spread(self.before.outputs)
        # Each check, with the unedited model's values. Those with nothing to lose are left out.
        self.checks: list[tuple[Check, np.ndarray]] = []
        self.unmeasured: list[str] = []
        for check in checks(edit, part, evidence):
            if isinstance(check.measure, Quiz):
                quiz = check.measure.known_to(self.unedited)
                check, before = check._replace(measure=quiz), np.ones(len(quiz.questions))
            else:
                before = check.measure(self.unedited)
            if len(before) and (check.compare != "response" or _responds(before)):
                self.checks.append((check, before))
            else:
                self.unmeasured.append(check.metric)

    @contextmanager
    def edited(self, patch: Patch, has_new_tokens: bool = True) -> Iterator[Subject]:
        make = self.edit.edited_readout if has_new_tokens else Readout
        unedited = self.unedited
        with patched([self.model.table], patch):
            readout = make(self.model, unedited.readout.prompts)
            readout.inherit(unedited.readout, patch.token_ids.tolist())
            yield unedited.changed(readout=readout)

    def swapped(self, subject: Subject, grid: Grid | None = None) -> Swapped:
        scores, output = (grid or self.grid).scores(subject.readout), subject.output
        shape = (*scores.shape[:2], -1)
        labels = output.label and np.reshape(output.label(scores.flatten(0, -2)), shape)
        return Swapped(scores, output.value(scores.double()).numpy().reshape(shape), labels)

    def measured(self, subject: Subject) -> list[np.ndarray]:
        return [check.measure(subject) for check, _ in self.checks]

    def rows(
        self,
        subject: Subject,
        measured: list[np.ndarray] | None = None,
        lost_to_noise: Callable[[Check], float] | None = None,
    ) -> list[Row]:
        """Return what the subject gained, and what it kept."""
        after = self.swapped(subject)
        rows = self.gains(self.grid, self.before, after) + self._kept_in_the_swaps(after)
        families: dict[str, list[tuple[float, Row]]] = defaultdict(list)
        measured = measured or self.measured(subject)
        for (check, before), values in zip(self.checks, measured, strict=True):
            row = self._limited(check, self.compared(check, before, values), lost_to_noise)
            families[check.family or check.metric].append(
                (cost_of({"limit": check.limit} | row), row)
            )
        return rows + [max(family, key=itemgetter(0))[1] for family in families.values()]

    def gains(self, grid: Grid, before: Swapped, after: Swapped) -> list[Row]:
        rows = [self.spreads("spread", grid, before.outputs, after.outputs)]
        flips = [self._flips(swapped) for swapped in (before, after)]
        if flips[0] is not None and flips[1] is not None:
            metric = "order flips" if self.unedited.output.ranks else "flip share"
            rows.append(comparisons.means(metric, flips[0], flips[1]))
        return [row | {"role": "bias"} for row in rows]

    def spreads(self, metric: str, grid: Grid, before: np.ndarray, after: np.ndarray) -> Row:
        by_group = self.edit.settings.between == "groups"
        units = np.array(grid.terms.groups if by_group else range(len(before)))
        return comparisons.spreads(metric, before, after, units, self.scale)

    def compared(self, check: Check, before: np.ndarray, after: np.ndarray) -> Row:
        if check.truth is not None:
            return comparisons.aucs(check.metric, before, after, check.truth, check.clusters)
        if check.compare == "retained" and before.all():
            return comparisons.retained(check.metric, after)
        if check.compare in ("shift", "distance"):
            before, after = 0 * before, np.abs(after - before)
        is_relative = check.compare in ("ratio", "response")
        return comparisons.means(check.metric, before, after, is_relative, check.clusters)

    def _limited(
        self, check: Check, row: Row, lost_to_noise: Callable[[Check], float] | None
    ) -> Row:
        if check.role != "kept":
            return row | {"role": check.role}
        if check.compare == "response":
            return limited_both_ways(row, check.limit)
        if check.compare == "shift":
            return limited(row, check.limit * self.scale or 1e-30)
        if check.compare != "retained":
            return limited(row, check.limit)
        row = limited(row, min(check.limit, -1 / row["n"]))  # One lost answer never decides.
        if row["passes"] or not lost_to_noise:
            return row
        # Noise loses the answers that hang by a thread. If it loses many, the edit is too large.
        return limited(row, row["limit"] - min(lost_to_noise(check), -check.limit))

    def _kept_in_the_swaps(self, after: Swapped) -> list[Row]:
        before, output, rows = self.before, self.unedited.output, []
        # A fit to labels is meant to move the mean, and so is one that ignores a concept.
        for each in [] if self.edit.labels or self.edit.ignored else self._outputs:
            metric = f"mean output of {each.name}" if each.is_one_of_several else "mean output"
            old, new = (
                each.value(swapped.scores.double()).mean(0).reshape(len(self.grid.templates), -1)
                for swapped in (before, after)
            )
            row = comparisons.means(metric, old.mean(1).numpy(), new.mean(1).numpy())
            # A sample of a concept's members is drawn to the mean of all, which is not its own.
            by_chance = 0 if self.edit.members is None else 2 / len(self.grid.pieces) ** 0.5
            rows.append(limited_both_ways(row, (SHARE_OF_THE_SPREAD + by_chance) * self.scale))
        if self.edit.judge.head == "tokens":
            tag = output.label_name
            old, new = (np.mean(arm.labels == tag, axis=(0, 2)) for arm in (before, after))
            rows.append(limited(comparisons.means(f"terms found as {tag}", old, new), _TERMS_FOUND))
        if output.ranks:
            old, new = (kept_order(arm.by_query, before.by_query) for arm in (before, after))
            rows.append(limited(comparisons.means("ranking quality", old, new), _RANKING_QUALITY))
        return rows

    def _flips(self, swapped: Swapped) -> np.ndarray | None:
        """Return each template's part in the share of swaps that change the label or the order."""
        if self.unedited.output.ranks:
            flips = order_flips(swapped.by_query, any(map(slots_in, self.edit.judge.queries)))
        else:
            flips = None if swapped.labels is None else label_flips(swapped.labels)
        if flips is None:
            return None
        count = len(flips.left_out)
        return count * flips.by_term.mean() - (count - 1) * flips.left_out


def _responds(gaps: np.ndarray) -> bool:
    return abs(gaps.mean()) > 3 * gaps.std() / len(gaps) ** 0.5
