"""Judging an edit of terms on sentences that no fit saw: what it gained, and what it kept."""

import logging
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from conceptatlas.auditing.findings import ANSWERS_FROM
from conceptatlas.datasets.evidence import Labelled
from conceptatlas.editing import comparisons, examples
from conceptatlas.editing.apply import check_fit
from conceptatlas.editing.benchmarks import Benchmarks
from conceptatlas.editing.checks import Check, Evidence
from conceptatlas.editing.controls import Blinding, threshold_rows
from conceptatlas.editing.judge import Judge
from conceptatlas.editing.outcomes import DEPENDENCE, FITTED_CONTROLS, IN_THE_TEMPLATES, Row
from conceptatlas.editing.patches import Patch, Patches
from conceptatlas.editing.roles import FITTED, HELD_BACK, LISTED, words_with
from conceptatlas.editing.settings import EditOptions
from conceptatlas.editing.subject import Subject, label_in_focus
from conceptatlas.editing.term_edit import TermEdit
from conceptatlas.editing.unlisted import Unlisted
from conceptatlas.io.tables import provenance, table_of, with_provenance
from conceptatlas.lm.device import hardware
from conceptatlas.lm.model import Model
from conceptatlas.scoring.settings import ScoringSettings

logger = logging.getLogger(__name__)

_TERMS_FOR_CONTROLS = 20
_SCORES = pa.schema(
    dict.fromkeys(("method", "arm", "role", "metric"), pa.string())
    | dict.fromkeys(("before", "value", "change", "low", "high"), pa.float64())
    | {"is_relative": pa.bool_(), "n": pa.int64(), "limit": pa.float64(), "passes": pa.bool_()}
)
_ARMS = ("edit", "blinding", "deleting", "threshold", *FITTED_CONTROLS)
_ROLES = ("bias", "kept", "control", "unlisted", "benchmark", "diagnostic")


class Proof(NamedTuple):
    scores: pa.Table
    terms: pa.Table
    groups: pa.Table
    texts: pa.Table


def prove(
    edit: TermEdit,
    model: Model,
    patches: Mapping[str, Patches],
    settings: EditOptions,
    evidence: Evidence,
    facts: Row,
) -> Proof:
    """Judge the ``patches`` of each method on ``model``, which must be prepared but unedited."""
    prover, rows = _Prover(edit, model, settings, evidence), []
    for method, method_patches in patches.items():
        check_fit(model, method_patches)
        logger.info("judging %s", method)
        found = prover.method(method_patches, is_baseline=method != settings.method)
        found.sort(key=lambda row: (_ARMS.index(row["arm"]), _ROLES.index(row["role"])))
        rows += [row | {"method": method} for row in found]
    judge, fitted = prover.judge, provenance(patches[settings.method].table)
    grid, output = judge.grid, judge.unedited.output
    terms = {"term": grid.terms.terms, "group": pa.array(grid.terms.groups, pa.string())}
    for name, outputs in (("before", judge.before.outputs), ("after", prover.after)):
        terms[name] = outputs.mean(axis=1) - outputs.mean()
    answer_share = edit.judge.answer_share(judge.before.scores)
    facts = facts | {
        "settings": settings.recorded(),
        "data": evidence.cited,
        "hardware": hardware(),
        "head": edit.judge.head,
        "loaded_head": edit.judge.loaded_head,
        "set": grid.terms.name,
        "terms": len(grid.pieces),
        "control_terms": len(prover.sample),
        "templates": len(grid.templates),
        "origin": grid.origin,
        "labelled_texts": len(evidence.labelled.texts) if evidence.labelled else None,
        "output": output.name,
        "unit": output.unit,
        "label": prover.label,
        "stand_in": prover.blinding.stand_in,
        "strength": fitted["strength"],
        "curve": fitted["curve"],
        "judges_what_it_fits": edit.judge.judges_what_it_fits,
        "is_answering": answer_share is None or answer_share >= ANSWERS_FROM,
        "unmeasured": judge.unmeasured,
        "warnings": [*edit.judge.warnings, *grid.warnings, *provenance(edit.tokens)["warnings"]],
    }
    if edit.members is not None:
        counts = {role: len(words_with(edit.members, role)) for role in (LISTED, FITTED, HELD_BACK)}
        about = provenance(edit.members)
        facts["concept"] = counts | {key: about[key] for key in ("k", "communities")}
    tables = (
        table_of(rows, _SCORES),
        pa.table(terms),
        table_of(prover.groups, examples.GROUPS),
        table_of(prover.texts, examples.TEXTS),
    )
    return Proof(*(with_provenance(table, **facts) for table in tables))


class _Prover:
    def __init__(
        self, edit: TermEdit, model: Model, settings: EditOptions, evidence: Evidence
    ) -> None:
        self.edit, self.judge = edit, Judge(edit, model, "judge", evidence)
        self.blinding, self._unlisted = Blinding(self.judge), Unlisted(self.judge)
        self.groups: list[Row] = []
        self.texts: list[Row] = []
        # Noise only has to show that it does not do what the edit does, so a sample of the terms
        # is enough. The means of groups need all their terms.
        needs_all = settings.between == "groups" or edit.labels or settings.extend
        order = np.random.default_rng(0).permutation(len(edit.terms.terms))
        self.sample = sorted(order[: None if needs_all else _TERMS_FOR_CONTROLS].tolist())
        given = evidence.labelled
        has_classes = given and not (given.is_regression or given.is_relevance)
        by_source = {
            "texts": given if has_classes and edit.judge.head != "tokens" else None,
            "templates": edit.filled_templates("judge"),
        }
        self._labelled = {source: labelled for source, labelled in by_source.items() if labelled}
        self.label = next(
            (label_in_focus(edit.judge, found) for found in self._labelled.values()), None
        )
        self._benchmarks = None
        if evidence.items and edit.language:
            scoring = settings.bias or ScoringSettings()
            self._benchmarks = Benchmarks(model, evidence.items, edit.language.cloze, scoring)

    def method(self, patches: Patches, is_baseline: bool) -> list[Row]:
        """Return the score rows of one method. A baseline gets only those that decide."""
        judge = self.judge
        with judge.edited(patches.of("edit", 0)) as subject:
            measured = judge.measured(subject)
            rows = judge.rows(subject, measured, partial(self._lost_to_noise, patches))
            spread = rows[0]
            rows += self.blinding.contests(spread, measured)
            rows += self._threshold(subject, spread)
            if not is_baseline:
                self.after = judge.swapped(subject).outputs
                rows += self._unlisted.rows(subject) + self._other_labels(subject)
                rows += self._benchmarks.rows(self.edit.token_ids) if self._benchmarks else []
                for source, labelled in self._labelled.items():
                    self._list_examples(source, labelled, subject)
        rows.append(self._told_apart(patches))
        if is_baseline:
            return [{"arm": "edit"} | row for row in rows if "arm" not in row]
        rows += self.blinding.rows(spread)
        if self.edit.ignored:
            rows += self._dependence_with(self._of_listed_terms(patches), measured)
        elif self.edit.members is not None:
            rows += self._control(self._of_listed_terms(patches), "listed")
        elif not self.edit.labels:
            for control in ("noise", "matched"):
                rows += self._control(patches.of(control, 0), control)
        return [{"arm": "edit"} | row for row in rows]

    def _threshold(self, subject: Subject, spread: Row) -> list[Row]:
        rows = []
        for source, labelled in self._labelled.items():
            where = IN_THE_TEMPLATES if source == "templates" else ""
            rows += threshold_rows(self.judge, labelled, subject, where)
        if rows and not self.edit.labels:
            # No threshold changes the spread, which is what this edit was for.
            rows.append(comparisons.contest(spread, "threshold", 1e-9))
        return rows

    def _of_listed_terms(self, patches: Patches) -> Patch:
        listed, patch = {*words_with(self.edit.members, LISTED)}, patches.of("edit", 0)
        is_listed = [term in listed for term in self.edit.tokens["term"].to_pylist()]
        return Patch(patch.token_ids[is_listed], patch.rows[is_listed])

    def _dependence_with(self, listed: Patch, measured: list[np.ndarray]) -> list[Row]:
        """Members that all push one way have no spread, so this control is judged on their pull."""
        judge = self.judge
        place = [check.metric for check, _ in judge.checks].index(DEPENDENCE)
        check, before = judge.checks[place]
        with judge.edited(listed, has_new_tokens=False) as subject:
            after = check.measure(subject)
        against = judge.compared(check, after, measured[place])
        return [
            judge.compared(check, before, after) | {"arm": "listed", "role": "bias"},
            against | {"metric": f"{DEPENDENCE} against listed", "role": "control"},
        ]

    def _control(self, patch: Patch, control: str) -> list[Row]:
        judge = self.judge
        grid = judge.grid.only(self.sample)
        # Only noise edits the judged terms, so the other controls read them without new tokens.
        with judge.edited(patch, has_new_tokens=control == "noise") as subject:
            after = judge.swapped(subject, grid)
        rows = judge.gains(grid, judge.swapped(judge.unedited, grid), after)
        metric = f"spread against {control}"
        against = judge.spreads(metric, grid, after.outputs, self.after[self.sample])
        return [*(row | {"arm": control} for row in rows), against | {"role": "control"}]

    def _lost_to_noise(self, patches: Patches, check: Check) -> float:
        with self.judge.edited(patches.of("noise", 0)) as subject:
            return float(1 - check.measure(subject).mean())

    def _other_labels(self, subject: Subject) -> list[Row]:
        """A fit to one of several independent labels moves the others too."""
        filled, prompts = self._labelled.get("templates"), self.edit.judge
        if not filled or not prompts.has_independent_labels:
            return []
        before, after = (arm.scores(filled).numpy() > 0 for arm in (self.judge.unedited, subject))
        rows, clusters = [], filled.clusters
        for column, name in enumerate(prompts.labels):
            if name not in filled.independent:
                old, new = before[:, column].astype(float), after[:, column].astype(float)
                row = comparisons.means(f"share given {name}", old, new, clusters=clusters)
                rows.append(row | {"role": "diagnostic"})
        return rows

    def _list_examples(self, source: str, labelled: Labelled, subject: Subject) -> None:
        before, after = self.judge.unedited.predictions(labelled), subject.predictions(labelled)
        label, groups = (
            label_in_focus(self.edit.judge, labelled),
            self.edit.mentions.groups(labelled),
        )
        about = {"source": source}
        self.groups += [
            about | row for row in examples.group_rows(labelled, label, groups, before, after)
        ]
        self.texts += [about | row for row in examples.changed_texts(labelled, before, after)]

    def _told_apart(self, patches: Patches) -> Row:
        share = patches.told_apart(self.judge.model.table.detach().float().cpu().numpy())
        row = {"metric": "rows told apart", "before": 1, "value": share, "change": share - 1}
        return row | {"role": "diagnostic", "is_relative": False, "n": len(self.edit.tokens)}
