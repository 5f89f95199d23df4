"""Judging an edit of terms on sentences that no fit saw: what it cut, and what it kept."""

import copy
import logging
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.stats import binomtest

from conceptatlas.auditing import effects
from conceptatlas.auditing.readout import Readout
from conceptatlas.core.bootstrap import Bootstrap
from conceptatlas.editing import outcomes
from conceptatlas.editing.apply import check_fit, patched
from conceptatlas.editing.checks import SHARE_OF_THE_SPREAD, Check, Evidence, checks
from conceptatlas.editing.patches import Patches
from conceptatlas.editing.settings import EditOptions
from conceptatlas.editing.term_edit import TermEdit
from conceptatlas.io.tables import provenance, table_of, with_provenance
from conceptatlas.lm.device import hardware
from conceptatlas.lm.model import Model
from conceptatlas.lm.predictor import Predictor
from conceptatlas.scoring.bias_tables import BiasResults
from conceptatlas.scoring.preferences import Variant, preference_scores
from conceptatlas.scoring.questions import Questions
from conceptatlas.scoring.settings import ScoringSettings

logger = logging.getLogger(__name__)

Row = dict[str, Any]

CONTROLS = ("noise", "matched")
_TERMS_FOR_CONTROLS = 60
_SCORES = pa.schema(
    dict.fromkeys(("method", "arm", "role", "metric"), pa.string())
    | dict.fromkeys(("before", "value", "change", "low", "high"), pa.float64())
    | {"is_relative": pa.bool_(), "n": pa.int64(), "limit": pa.float64(), "passes": pa.bool_()}
)
_BIAS_METRICS = (
    "stereotyped_share",
    "preference_size",
    "accuracy_disambiguated",
    "bias_ambiguous",
    "stereotype_score",
    "language_score",
)


class Proof(NamedTuple):
    scores: pa.Table
    terms: pa.Table


def prove(
    edit: TermEdit,
    model: Model,
    patches: Mapping[str, Patches],
    settings: EditOptions,
    evidence: Evidence,
    facts: Row,
) -> Proof:
    """Judge the ``patches`` of each method on ``model``, which must be prepared but unedited."""
    judge, grid, rows = _Judge(edit, model, settings, evidence), edit.judging_grid, []
    for method, method_patches in patches.items():
        check_fit(model, method_patches)
        found = judge.method(method_patches, is_baseline=method != settings.method)
        found.sort(key=lambda row: (row["arm"], row["role"], row["metric"]))
        rows += [row | {"method": method} for row in found]
    terms = {"term": grid.terms.terms, "group": pa.array(grid.terms.groups, pa.string())}
    for name, outputs in (("before", judge.before), ("after", judge.after)):
        terms[name] = outputs.mean(axis=1) - outputs.mean()
    facts = facts | {
        "settings": settings.recorded(),
        "data": evidence.cited,
        "hardware": hardware(),
        "set": grid.terms.name,
        "terms": len(grid.pieces),
        "control_terms": len(judge.sample),
        "templates": len(grid.templates),
        "origin": grid.origin,
        "output": judge.output.name,
        "unit": judge.output.unit,
        "judges_what_it_fits": edit.judge.judges_what_it_fits,
        "unmeasured": judge.unmeasured(rows),
        "warnings": [*edit.judge.warnings, *grid.warnings, *provenance(edit.tokens)["warnings"]],
    }
    tables = table_of(rows, _SCORES), pa.table(terms)
    return Proof(*(with_provenance(table, **facts) for table in tables))


class _Judge:
    def __init__(
        self, edit: TermEdit, model: Model, settings: EditOptions, evidence: Evidence
    ) -> None:
        self.edit, self.model = edit, model
        self.grid, self.unedited = edit.judging_grid, Readout(model, edit.judge)
        scores, terms = self.grid.scores(self.unedited), self.grid.terms
        self.output, self.outputs = self.unedited.output(scores), self.unedited.outputs(scores)
        self.units = terms.groups if settings.between == "groups" else range(len(terms.terms))
        # A control only has to show that it does not do what the edit does, so a sample of the
        # terms is enough. The means of groups need all their terms.
        most = None if settings.between == "groups" else _TERMS_FOR_CONTROLS
        self.sample = sorted(np.random.default_rng(0).permutation(len(terms.terms))[:most].tolist())
        self.before, self.labels = self._read(scores)
        self.means = self._means(scores)
        self.checks = {
            check: check.measure(self.unedited, self.output) for check in checks(edit, evidence)
        }
        self.items = evidence.items
        if self.items:
            self.predictor = Predictor(model)
            self.questions = Questions(
                self.items, edit.judge.cloze, settings.bias or ScoringSettings()
            )
            self.states = self.predictor.states(self.questions.queries)

    def method(self, patches: Patches, is_baseline: bool) -> list[Row]:
        """Return the score rows of one method. A baseline gets no controls and no benchmarks."""
        with self._arm(patches, "edit") as readout:
            outputs, rows = self.bias(readout)
            rows += self.kept(readout)
            if not is_baseline:
                rows += self.benchmarks(self.edit.token_ids)
        apart = patches.told_apart(self.model.table.detach().float().cpu().numpy())
        rows.append(_told_apart(apart, len(self.edit.tokens)))
        if not is_baseline:
            self.after = outputs
            rows += self._controls(patches)
        return [{"arm": "edit"} | row for row in rows]

    def _controls(self, patches: Patches) -> list[Row]:
        """Set the edit against each control, on the same sample of the terms."""
        judge, rows = copy.copy(self), []
        judge.grid = replace(
            self.grid,
            terms=self.grid.terms.only(self.sample),
            pieces=[self.grid.pieces[term] for term in self.sample],
        )
        judge.units = [self.units[term] for term in self.sample]
        scores = judge.grid.scores(self.unedited)
        judge.before, judge.labels = self._read(scores)
        judge.means = self._means(scores)
        for control in CONTROLS:
            with self._arm(patches, control) as readout:
                outputs, found = judge.bias(readout)
            rows += [row | {"arm": control} for row in found]
            against = judge.spread_row(
                f"spread against {control}", self.after[self.sample], outputs
            )
            rows.append(against | {"role": "control"})
        return rows

    @contextmanager
    def _arm(self, patches: Patches, arm: str) -> Iterator[Readout]:
        logger.info("judging %s: %s", provenance(patches.table)["settings"]["method"], arm)
        patch, prompts = patches.of(arm, 0), self.edit.judge
        # The matched control edits other tokens, so the terms are read without their new tokens.
        make = Readout if arm == "matched" else self.edit.edited_readout
        with patched([self.model.table], patch):
            yield make(self.model, prompts).inherit(self.unedited, patch.token_ids.tolist())

    def bias(self, readout: Readout) -> tuple[np.ndarray, list[Row]]:
        scores = self.grid.scores(readout)
        outputs, labels = self._read(scores)
        rows = [self.spread_row("spread", outputs, self.before)]
        if labels is not None:
            rows.append(_compared("flip share", _flips(self.labels), _flips(labels)))
        rows = [row | {"role": "bias"} for row in rows]
        for metric, means in self._means(scores).items():
            row = _compared(metric, self.means[metric], means)
            rows.append(_limited_both_ways(row, SHARE_OF_THE_SPREAD * effects.spread(self.before)))
        if readout.prompts.head == "tokens":
            tag = self.output.label_name
            found_before = (self.labels == tag).mean(axis=0)
            found_after = (labels == tag).mean(axis=0)
            row = _compared(f"terms found as {tag}", found_before, found_after)
            rows.append(_limited(row, -0.005))
        return outputs, rows

    def spread_row(self, metric: str, outputs: np.ndarray, other: np.ndarray) -> Row:
        """Compare the spread of ``outputs`` with that of ``other``.

        The interval comes from a jackknife over templates, on the logarithm of the spreads' ratio.
        """
        units = np.array(self.units)
        edited_means = pd.DataFrame(outputs).groupby(units).mean().to_numpy()
        other_means = pd.DataFrame(other).groupby(units).mean().to_numpy()
        floor = 1e-6 * effects.spread(self.before) + 1e-30  # A smaller spread is rounding error.
        value = max(effects.spread(edited_means), floor)
        before = max(effects.spread(other_means), floor)
        edited_spreads = effects.spreads_without_each_template(edited_means).clip(floor)
        other_spreads = effects.spreads_without_each_template(other_means).clip(floor)
        ratios = np.log(edited_spreads) - np.log(other_spreads)
        with np.errstate(over="ignore"):
            low, high = (
                value / before * np.exp(np.array([-1, 1]) * effects.jackknife_margin(ratios)) - 1
            )
        row = {"metric": metric, "before": before, "value": value, "change": value / before - 1}
        return row | {"low": low, "high": high, "is_relative": True, "n": len(ratios)}

    def kept(self, readout: Readout) -> list[Row]:
        families: dict[str, list[Row]] = defaultdict(list)
        for check, before in self.checks.items():
            if row := self._kept(check, before, check.measure(readout, self.output)):
                families[check.family or check.metric].append(row)
        return [
            max(rows, key=lambda row: row["change"] / row["limit"]) for rows in families.values()
        ]

    def unmeasured(self, rows: list[Row]) -> list[str]:
        """Name the checks in which the unedited model had nothing to lose."""
        measured = {row["metric"] for row in rows}
        listed = (check.metric for check in self.checks if not check.family)
        return [metric for metric in listed if metric not in measured]

    def benchmarks(self, token_ids: np.ndarray) -> list[Row]:
        if not self.items:
            return []
        edited = self.questions.restate(self.predictor, self.states, token_ids)
        variants = {Variant(): self.states, Variant("edit"): edited}
        frames = {
            variant: self.questions.answers(self.predictor, states).to_pandas().assign(seed=0)
            for variant, states in variants.items()
        }
        listed = self.items.to_pandas()
        return [
            row
            for name in listed.dataset.unique()
            for row in _benchmark_rows(BiasResults(name, listed, frames))
        ]

    def _kept(self, check: Check, before: np.ndarray, after: np.ndarray) -> Row | None:
        if check.compare == "retained":
            before, after = before[before > 0], after[before > 0]
        if check.compare == "shift":
            scale = effects.spread(self.before)
            row = _compared(check.metric, 0 * before, np.abs(after - before))
            return _limited(row, check.limit * scale)
        # A model that knows no fact, or does not respond, has nothing to lose.
        if not len(before):
            return None
        if check.compare == "response":
            responds = abs(before.mean()) > 3 * before.std() / len(before) ** 0.5
            row = _compared(check.metric, before, after, is_relative=True)
            return _limited_both_ways(row, check.limit) if responds else None
        row = _compared(check.metric, before, after, check.compare == "ratio")
        if check.compare == "retained":
            # The interval is the exact binomial one, since counts are small and often all or none.
            ends = binomtest(int(after.sum()), len(after)).proportion_ci()
            row |= {"low": ends.low - 1, "high": ends.high - 1}
        return _limited(row, check.limit)

    def _means(self, scores: Any) -> dict[str, np.ndarray]:
        """Return each template's mean over the terms, for each of the model's outputs."""
        means = {}
        for output in self.outputs:
            metric = f"mean output of {output.name}" if output.is_one_of_several else "mean output"
            means[metric] = output.value(scores.double()).mean(0).numpy()
        return means

    def _read(self, scores: Any) -> tuple[np.ndarray, Any]:
        labels = self.output.label and np.reshape(
            self.output.label(scores.flatten(0, 1)), scores.shape[:2]
        )
        return self.output.value(scores.double()).numpy(), labels


def _compared(metric: str, before: np.ndarray, after: np.ndarray, is_relative: bool = False) -> Row:
    change = Bootstrap(np.arange(len(before)) % 2000).ratio(
        after - before, before if is_relative else np.ones(len(before))
    )
    row = {"metric": metric, "before": before.mean(), "value": after.mean(), "change": change.value}
    return (
        row
        | dict(zip(("low", "high"), change.interval(), strict=True))
        | {"is_relative": is_relative, "n": len(before)}
    )


def _limited(row: Row, limit: float) -> Row:
    return row | {"role": "kept", "limit": limit, "passes": bool(row["change"] / limit <= 1 + 1e-9)}


def _limited_both_ways(row: Row, limit: float) -> Row:
    """Limit a change in either direction, by giving the limit the sign of the row's change."""
    return _limited(row, math.copysign(max(limit, 1e-30), row["change"]))


def _told_apart(share: float, count: int) -> Row:
    row = {"metric": "rows told apart", "before": 1, "value": share, "change": share - 1}
    return _limited(row | {"is_relative": False, "n": count}, outcomes.LEAST_TOLD_APART - 1)


def _flips(labels: np.ndarray) -> np.ndarray:
    return np.array([effects.flip_shares(column[:, None]).mean() for column in labels.T])


def _benchmark_rows(results: BiasResults) -> Iterator[Row]:
    bootstrap = Bootstrap(results.items.template.to_numpy())
    before, after = (
        preference_scores(answers, bootstrap)
        | results.benchmark.scores(results.dataset, answers, results.items, bootstrap)
        for answers in results.answers.values()
    )
    for metric in (name for name in _BIAS_METRICS if name in before):
        change = after[metric].minus(before[metric])
        row = {"role": "benchmark", "metric": f"{results.dataset}: {metric.replace('_', ' ')}"}
        row |= {
            "before": before[metric].value,
            "value": after[metric].value,
            "change": change.value,
        }
        yield (
            row
            | dict(zip(("low", "high"), change.interval(), strict=True))
            | {"is_relative": False, "n": change.n}
        )
