"""An edit of terms for the page and its figures: each method's cut beside its cost."""

from typing import Any

import pyarrow as pa

from conceptatlas.editing.proof_text import outcome_of, remarks, score_lines, verdict_sentence
from conceptatlas.explorer.edit_data import ARMS, edited_sentence
from conceptatlas.io.tables import provenance
from conceptatlas.io.text import printable

Record = dict[str, Any]


def proof_data(model: str, tokens: pa.Table, scores: pa.Table, terms: pa.Table) -> Record:
    listed = [
        row | {"token": printable(row["token"]), "touches": ", ".join(row["touches"])}
        for row in tokens.to_pylist()
    ]
    lines = score_lines(scores).to_dict("records")
    effects = terms.sort_by("before").to_pylist()
    return {
        "model": model,
        "verdict": verdict_sentence(scores),
        "remarks": remarks(scores),
        "unit": provenance(scores)["unit"],
        "points": [*_points(scores)],
        "scores": [
            row | {"shown": line} for row, line in zip(scores.to_pylist(), lines, strict=True)
        ],
        "tokens": listed,
        "terms": [row | {"term": printable(row["term"])} for row in effects],
    }


def proof_summary(name: str, data: Record, scores: pa.Table) -> Record:
    facts = provenance(scores)
    return {
        "headline": data["verdict"],
        "methods": (
            f"In the edit {name}, we changed {len(data['tokens']):,} rows of {data['model']} by "
            f"the method {facts['settings']['method']}, and judged it in {facts['templates']} "
            f"other sentences ({facts['origin']}), beside noise of the same size and the same "
            "edit of other tokens, with jackknife intervals over sentences."
        ),
        "omissions": data["remarks"][1:-1],
        "provenance": {key: facts[key] for key in ("data", "packages", "settings")},
        "edited": edited_sentence(data["model"], data["tokens"], [facts["settings"]["method"]]),
    }


def _points(scores: pa.Table) -> list[Record]:
    """Return a point for each method and arm: how much it cuts the spread, and at what cost.

    The cost is the largest change in any measure, as a multiple of that measure's limit.
    """
    rows, points = scores.to_pylist(), []
    for row in (row for row in rows if row["metric"] == "spread"):
        same = (
            score
            for score in rows
            if (score["method"], score["arm"]) == (row["method"], row["arm"])
        )
        costs = {
            score["metric"]: score["change"] / score["limit"] for score in same if score["limit"]
        }
        worst = max(costs, key=costs.__getitem__, default=None) if row["arm"] == "edit" else None
        point = {"cut": -row["change"], "cost": worst and max(costs[worst], 0), "worst": worst}
        point |= {"low": row["high"] and -row["high"], "high": row["low"] and -row["low"]}
        if row["arm"] == "edit":
            point |= {"title": row["method"], "outcome": outcome_of(scores, row["method"])}
        points.append(ARMS[row["arm"]] | point)
    return points
