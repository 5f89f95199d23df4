"""An edit of terms for the page and its figures: each method's cut beside its cost."""

from typing import Any

import pyarrow as pa

from conceptatlas.editing.outcomes import FREE_CONTROLS, cut_of, edit_rows, goal_of, outcome_of
from conceptatlas.editing.proof_text import remarks, score_lines
from conceptatlas.editing.verdict import verdict_sentences
from conceptatlas.explorer.edit_data import ARMS, edited_sentence
from conceptatlas.io.tables import provenance
from conceptatlas.io.text import printable

Record = dict[str, Any]

_ARMS = ARMS | {"listed": ARMS["matched"] | {"title": "control: listed terms alone"}}


def proof_data(
    model: str, tokens: pa.Table, scores: pa.Table, terms: pa.Table, groups: pa.Table
) -> Record:
    listed = [
        row | {"token": printable(row["token"]), "touches": ", ".join(row["touches"])}
        for row in tokens.to_pylist()
    ]
    lines = measure_lines(scores)
    effects = terms.sort_by("before").to_pylist()
    facts, sentences = provenance(scores), verdict_sentences(scores)
    return {
        "model": model,
        "verdict": " ".join(sentences),
        "sentences": sentences,
        # The terminal shows these two as well: what the edit gained, and whether to ship it.
        "finding": f"{sentences[0]} {sentences[-1]}",
        "goal": goal_of(edit_rows(scores))["metric"],
        "label": facts["label"],
        "strength": facts["strength"],
        "curve": [*map(_without_a_loss_of_nothing, facts["curve"])],
        "groups": [row | {"group": printable(row["group"])} for row in groups.to_pylist()],
        "remarks": remarks(scores),
        "unit": facts["unit"],
        "points": [*_points(scores)],
        "scores": [
            row | {"shown": line} for row, line in zip(scores.to_pylist(), lines, strict=True)
        ],
        "tokens": listed,
        "terms": [row | {"term": printable(row["term"])} for row in effects],
    }


def measure_lines(scores: pa.Table) -> list[Record]:
    """Return each row of the scores as it is shown, with the controls marked as such."""
    lines = score_lines(scores).to_dict("records")
    return [
        line if arm == "edit" else line | {"edit": f"control: {line['edit']}"}
        for line, arm in zip(lines, scores["arm"].to_pylist(), strict=True)
    ]


def proof_summary(name: str, data: Record, scores: pa.Table) -> Record:
    facts = provenance(scores)
    return {
        "headline": data["finding"],
        "methods": (
            f"In the edit {name}, we changed {len(data['tokens']):,} rows of {data['model']} by "
            f"the method {facts['settings']['method']}, and judged it in {facts['templates']} "
            f"other sentences ({facts['origin']}), beside its controls, with "
            "intervals over sentences."
        ),
        "omissions": [
            text for text in data["remarks"][1:-1] if not text.startswith("The strength")
        ],
        "provenance": {key: facts[key] for key in ("data", "packages", "settings")},
        "edited": edited_sentence(data["model"], data["tokens"], [facts["settings"]["method"]]),
    }


def _points(scores: pa.Table) -> list[Record]:
    """Return a point for each method and arm: how much it cuts, and at what cost.

    The cost is the largest change in any measure, as a multiple of that measure's limit.
    """
    by_arm: dict[tuple[str, str], list[Record]] = {}
    for row in scores.to_pylist():
        by_arm.setdefault((row["method"], row["arm"]), []).append(row)
    points = []
    for (method, arm), rows in by_arm.items():
        if arm in FREE_CONTROLS:
            continue
        goal = goal_of(rows)
        costs = {row["metric"]: row["change"] / row["limit"] for row in rows if row["limit"]}
        worst = max(costs, key=costs.__getitem__, default=None)
        point = {"cut": cut_of(rows), "cost": worst and max(costs[worst], 0), "worst": worst}
        scale = 1 if goal["is_relative"] else goal["before"] or 1
        for end, other in (("low", "high"), ("high", "low")):
            point[end] = goal[other] and -goal[other] / scale
        if arm == "edit":
            is_baseline = method != provenance(scores)["settings"]["method"]
            point["title"] = f"baseline: {method}" if is_baseline else method
            point["outcome"] = outcome_of(scores, method)
        points.append(_ARMS[arm] | _without_a_loss_of_nothing(point))
    return points


def _without_a_loss_of_nothing(point: Record) -> Record:
    """Where no measure got worse, none is the worst loss."""
    return point if (point["cost"] or 0) > 0 else point | {"worst": None}
