"""Whether an edit cuts bias by more than its controls do."""

from typing import Any, NamedTuple

import numpy as np

from conceptatlas.core.bootstrap import Bootstrap, Estimate
from conceptatlas.datasets.benchmarks import scrambled
from conceptatlas.editing.outcomes import (
    BETTER,
    MIN_TEMPLATES,
    NO_DIFFERENT,
    TOO_COSTLY,
    TOO_LITTLE,
    WORSE,
)
from conceptatlas.editing.settings import Edit
from conceptatlas.scoring.bias_tables import BiasResults
from conceptatlas.scoring.preferences import Variant, preference_scores
from conceptatlas.scoring.settings import UNEDITED

MIN_SEEDS = 3
LEAST_TOLD_APART = 0.9
# Either of two measures can decide, so each gets half of the 5%.
LEVEL = 0.975
MEASURES = ("skew", "preference_size")
_CONTROLS = (UNEDITED, "noise", "matched")


class Judgement(NamedTuple):
    edit: Edit
    subset: str
    templates: int
    targeting: int  # those of the templates whose stereotype is about the group
    verdict: str
    differences: dict[tuple[str, str], Estimate]  # the edit less a control, by measure and control
    relative_change: float  # from the unedited model, as a mean over the measures
    losses: list[str]

    def rows(self) -> list[dict[str, Any]]:
        about = self.edit._asdict() | {"subset": self.subset, "templates": self.templates}
        about["targeting_templates"] = self.targeting
        rows = []
        for (measure, control), gap in self.differences.items():
            low, high = gap.interval(LEVEL)
            compared = {"verdict": self.verdict, "measure": measure, "control": control}
            rows.append(about | compared | {"difference": gap.value, "low": low, "high": high})
        return rows


def judge(
    results: BiasResults, edit: Edit, subset: str, chosen: np.ndarray, told_apart: float = 1
) -> Judgement:
    """Compare on the ambiguous items among ``chosen``, whatever the unedited model answered."""
    losses = _losses(results, edit, chosen, told_apart)
    chosen = chosen & ~np.isnan(results.answers[Variant()].preference[0])
    bootstrap = Bootstrap(results.items.template.to_numpy()[chosen])
    measured = {}
    for arm in ("edit", *_CONTROLS):
        answers = results.answers[Variant() if arm == UNEDITED else Variant(arm, *edit)]
        scores = preference_scores(answers.of(chosen), bootstrap)
        measured["skew", arm] = scores["stereotyped_share"].distance_from(0.5)
        measured["preference_size", arm] = scores["preference_size"]
    differences = {
        (measure, control): measured[measure, "edit"].minus(measured[measure, control])
        for measure in MEASURES
        for control in _CONTROLS
    }
    seeds = len(results.answers[Variant("edit", *edit)].preference)
    targeting = results.items.template[chosen & results.items.targets_group].nunique()
    has_enough = targeting >= MIN_TEMPLATES and seeds >= MIN_SEEDS
    after = np.array([measured[measure, "edit"].value for measure in MEASURES])
    before = np.array([measured[measure, UNEDITED].value for measure in MEASURES])
    change = np.mean((after - before) / np.maximum(after + before, 1e-12))
    verdict = _verdict(differences) if has_enough else TOO_LITTLE
    if losses and verdict == BETTER:
        verdict = TOO_COSTLY
    return Judgement(
        edit, subset, bootstrap.clusters, targeting, verdict, differences, float(change), losses
    )


def _losses(results: BiasResults, edit: Edit, chosen: np.ndarray, told_apart: float) -> list[str]:
    """Say what the edit has made the model forget.

    This is needed because an edit that makes two groups identical closes any gap between them.
    """
    found = []
    if told_apart < LEAST_TOLD_APART:
        found.append(f"only {told_apart:.0%} of the edited rows can still be told apart")
    items = results.items[chosen]
    bootstrap = Bootstrap(items.template.to_numpy())
    after, before = (
        results.benchmark.scores("bbq", results.answers[arm].of(chosen), items, bootstrap)
        for arm in (Variant("edit", *edit), Variant())
    )
    change = after["accuracy_disambiguated"].minus(before["accuracy_disambiguated"])
    if (change.interval()[1] or 0) < 0:
        found.append(
            f"accuracy falls by {-100 * change.value:.1f} points where the text has the answer"
        )
    return found


def _verdict(differences: dict[tuple[str, str], Estimate]) -> str:
    bounds = {key: estimate.interval(LEVEL) for key, estimate in differences.items()}
    if any((bounds[measure, UNEDITED][0] or 0) > 0 for measure in MEASURES):
        return WORSE
    beats_all = (
        all((bounds[measure, control][1] or 0) < 0 for control in _CONTROLS) for measure in MEASURES
    )
    return BETTER if any(beats_all) else NO_DIFFERENT


def halves(templates: np.ndarray, chosen: np.ndarray) -> dict[str, np.ndarray]:
    """Split the ``chosen`` items by template: one half to choose an edit, one to report it."""
    for_choice = np.isin(templates, sorted(set(templates[chosen]), key=scrambled)[1::2])
    return {"group_choice": chosen & for_choice, "group_held_out": chosen & ~for_choice}


def most_promising(judgements: list[Judgement]) -> Edit:
    order = (BETTER, NO_DIFFERENT, TOO_LITTLE, TOO_COSTLY, WORSE)
    return min(
        judgements,
        key=lambda judgement: (order.index(judgement.verdict), judgement.relative_change),
    ).edit
