"""The ways in which a verdict on an edit can end, and which of them a proof's scores lead to."""

from typing import Any

import pyarrow as pa

from conceptatlas.io.tables import provenance

Row = dict[str, Any]

BETTER = "better than the controls"
NO_DIFFERENT = "no different"
WORSE = "worse"
TOO_LITTLE = "too little evidence"
TOO_COSTLY = "too costly"
COST_UNKNOWN = "cost not measured"
BLINDING_WILL_DO = "no better than blinding"
THRESHOLD_WILL_DO = "no better than moving the threshold"
DELETING_WILL_DO = "no better than deleting the words"
AS_GOOD_AS_DELETING = "as good as deleting the words"
PASSING = (BETTER, AS_GOOD_AS_DELETING)
FREE_CONTROLS = {
    "blinding": BLINDING_WILL_DO,
    "deleting": DELETING_WILL_DO,
    "threshold": THRESHOLD_WILL_DO,
}
FITTED_CONTROLS = ("noise", "matched", "listed")

IN_THE_TEMPLATES = " in the templates"
ERRORS = f"errors{IN_THE_TEMPLATES}"
DEPENDENCE = "dependence on the concept"
DEPENDING = "labels that depend on the concept"
BALANCED_ACCURACY = "balanced accuracy with other members"
AS_WRITTEN = "accuracy on the texts as written"
# Without one of these, nothing shows that the model still does its job.
COSTS = (
    *("accuracy", "squared error", "loss on text with the terms", "ranking quality"),
    *(ERRORS, BALANCED_ACCURACY),
)
# With fewer templates, the shape of their distribution would decide the intervals.
MIN_TEMPLATES = 10
MIN_TEXTS = 30


def edit_rows(scores: pa.Table, method: str | None = None) -> list[Row]:
    method = method or provenance(scores)["settings"]["method"]
    return [row for row in scores.to_pylist() if (row["method"], row["arm"]) == (method, "edit")]


def goal_of(rows: list[Row]) -> Row:
    """Return the row of what the edit was fitted to lower."""
    by_metric = {row["metric"]: row for row in rows}
    return by_metric.get(ERRORS) or by_metric.get(DEPENDENCE) or by_metric["spread"]


def cut_of(rows: list[Row]) -> float:
    goal = goal_of(rows)
    return float(1 - goal["value"] / goal["before"]) if goal["before"] else 0.0


def contests(rows: list[Row], control: str) -> list[Row]:
    """Return the rows that set the edit against a control. One ``passes`` if the edit is ahead."""
    return [row for row in rows if row["metric"].endswith(f" against {control}")]


def lack_of_evidence(scores: pa.Table) -> str | None:
    facts = provenance(scores)
    if facts["templates"] < MIN_TEMPLATES:
        return f"A verdict needs {MIN_TEMPLATES} templates to judge on, so give twice that."
    if facts.get("is_answering") is False:
        return "The model is not giving either answer, so its decisions mean nothing."
    if facts.get("judges_what_it_fits"):
        return "The same words were fitted on and judged, so give 6 or more in each list."
    if (texts := facts.get("labelled_texts")) is not None and texts < MIN_TEXTS:
        return (
            f"A verdict needs {MIN_TEXTS} labelled texts that hold a term, and yours have {texts}."
        )
    return None


def outcome_of(scores: pa.Table, method: str | None = None) -> str:
    """Return a method's outcome. A baseline has no noise control."""
    rows = edit_rows(scores, method)
    goal = goal_of(rows)
    if lack_of_evidence(scores):
        return TOO_LITTLE
    if goal["low"] > 0:
        return WORSE
    compared = [goal, *(row for arm in FITTED_CONTROLS for row in contests(rows, arm))]
    if any(row["high"] is None or row["high"] >= 0 for row in compared):
        return NO_DIFFERENT
    if any(row["role"] == "kept" and not row["passes"] for row in rows):
        return TOO_COSTLY
    if not any(row["metric"] in COSTS for row in rows):
        return COST_UNKNOWN
    for control, outcome in FREE_CONTROLS.items():
        if (against := contests(rows, control)) and not any(row["passes"] for row in against):
            # An edit that ignores a concept is fitted to do what deleting does, without the step.
            is_level = goal["metric"] == DEPENDENCE and not any(map(_is_behind, against))
            return AS_GOOD_AS_DELETING if is_level else outcome
    return BETTER


def _is_behind(contest: Row) -> bool:
    is_clear = contest["high"] is not None and contest["high"] < 0
    return contest["metric"].startswith(BALANCED_ACCURACY) and is_clear
