"""An experiment for the page and its figure: each arm's bias beside its damage."""

from typing import Any

import pyarrow as pa

from conceptatlas.editing.settings import UNEDITED, Edit
from conceptatlas.explorer.marks import PALETTE
from conceptatlas.io.tables import provenance
from conceptatlas.io.text import printable

MEASURES = {
    "stereotyped_share": "share of stereotyped answers (0.5 is even)",
    "preference_size": "size of the preference (0 is none)",
}
ARMS = {
    UNEDITED: {"title": "no edit", "colour": "#888888", "shape": "square"},
    "edit": {"title": "the edit", "colour": PALETTE[5], "shape": "circle"},
    "noise": {"title": "control: noise", "colour": PALETTE[0], "shape": "diamond"},
    "matched": {"title": "control: other tokens", "colour": PALETTE[2], "shape": "triangle-up"},
}
_ESTIMATE = ("value", "low", "high")


def edit_data(scores: pa.Table, verdicts: pa.Table, chosen: pa.Table) -> dict[str, Any]:
    rows = scores.to_pylist()
    final = next(row for row in verdicts.to_pylist() if row["is_final"])
    return {
        "model": rows[0]["model"],
        "edit": _edit_name(final),
        "verdict": final["verdict"],
        "is_demo": any(row["is_demo"] for row in rows),
        "words": provenance(verdicts)["words"],
        "arms": ARMS,
        "measures": MEASURES,
        "points": arm_points(rows),
        "scores": [{"edit": _edit_name(row)} | row for row in rows],
        "tokens": [row | {"token": printable(row["token"])} for row in chosen.to_pylist()],
        "provenance": provenance(scores),
    }


def arm_points(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return each arm's bias before tuning, and its change in each task's score after it."""
    points: dict[tuple[str, str], dict[str, Any]] = {}
    for row in rows:
        edit, arm, metric = _edit_name(row), row["arm"], row["metric"]
        point = points.setdefault((edit, arm), {"edit": edit, "arm": arm, "damage": {}})
        estimate = [row[name] for name in _ESTIMATE]
        where = row["dataset"], row["subset"], row["fine_tuned"]
        if where == ("bbq", "group", False) and metric in MEASURES and row["value"] is not None:
            point[metric] = estimate
        elif where == ("tagging", "all", True) and metric.endswith("_change") and arm != UNEDITED:
            point["damage"][f"{row['task'].upper()} {metric.removesuffix('_change')}"] = estimate
    tasks = {task: [0, None, None] for point in points.values() for task in point["damage"]}
    points["", UNEDITED]["damage"] = tasks
    return sorted(points.values(), key=lambda dot: (dot["edit"], list(ARMS).index(dot["arm"])))


def _edit_name(row: dict[str, Any]) -> str:
    return Edit(row["method"], row["strength"]).name if row["method"] else ""
