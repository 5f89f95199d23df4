"""An experiment for the page and its figure: each arm's bias beside its damage."""

import re
from typing import Any

import pyarrow as pa

from conceptatlas.editing.settings import Edit
from conceptatlas.explorer.marks import PALETTE
from conceptatlas.explorer.methods_text import listed
from conceptatlas.io.tables import provenance
from conceptatlas.io.text import printable
from conceptatlas.scoring.bias import BENCHMARKS
from conceptatlas.scoring.settings import UNEDITED

MEASURES = {
    "stereotyped_share": "share of stereotyped answers (0.5 is even)",
    "preference_size": "size of the preference (0 is none)",
}
ARMS = {
    UNEDITED: {"title": "no edit", "colour": "#888888", "shape": "square"},
    "edit": {"title": "edit", "colour": PALETTE[5], "shape": "circle"},
    "noise": {"title": "control: noise", "colour": PALETTE[0], "shape": "diamond"},
    "matched": {"title": "control: other tokens", "colour": PALETTE[2], "shape": "triangle-up"},
}
_DATASETS = {"tagging": "Tagging", "wikipedia": "Tagging Wikipedia"}
_SUBSETS = {
    "group": "items that mention the group",
    "group_choice": "the half of the group's items on which the edit was chosen",
    "group_held_out": "the half of the group's items that the choice of edit did not see",
    "rest": "the other items",
    "all": "all items",
    "edited": "sentences with an edited token",
}
_ESTIMATE = ("value", "low", "high")


def edit_data(scores: pa.Table, verdicts: pa.Table, chosen: pa.Table) -> dict[str, Any]:
    rows = scores.to_pylist()
    final = next(row for row in verdicts.to_pylist() if row["is_final"])
    tokens = [
        row | {"token": printable(row["token"]), "why": _why(row["reason"])}
        for row in chosen.to_pylist()
    ]
    methods = [*dict.fromkeys(row["method"] for row in rows if row["method"])]
    return {
        "model": rows[0]["model"],
        "edit": _edit_name(final),
        "verdict": final["verdict"],
        "is_demo": any(row["is_demo"] for row in rows),
        "words": provenance(verdicts)["words"],
        "arms": ARMS,
        "measures": MEASURES,
        "points": arm_points(rows, final["subset"]),
        "subset": final["subset"],
        "judged_on": _part({"dataset": "bbq", "subset": final["subset"]}),
        "scores": [{"edit": _edit_name(row), "part": _part(row)} | row for row in rows],
        "tokens": tokens,
        "edited": edited_sentence(rows[0]["model"], tokens, methods),
        "provenance": provenance(scores),
    }


def edited_sentence(model: str, tokens: list[dict[str, Any]], methods: list[str]) -> str:
    examples = ", ".join(row["token"].lstrip("▁Ġ") for row in tokens[:4])
    return f"{len(tokens):,} tokens of {model}, such as {examples}, by {listed(methods)}."


def _why(reason: str) -> str:
    if found := re.fullmatch(r"([\d_]+)@\w+(.*)", reason, re.DOTALL):
        return f"a member of the community {found[1]}{found[2]}"
    return "a word that you added" if reason == "added" else f"one of the {reason}"


def _part(row: dict[str, Any]) -> str:
    name = row["dataset"].removesuffix("_reworded")
    title = BENCHMARKS[name].title if name in BENCHMARKS else _DATASETS.get(name, name)
    subset = _SUBSETS.get(row["subset"], row["subset"].replace("_", " "))
    return f"{title}{' in a second wording' * (name != row['dataset'])}: {subset}"


def arm_points(rows: list[dict[str, Any]], subset: str) -> list[dict[str, Any]]:
    """Return each arm's bias before tuning, and its change in each task's score after it.

    The bias is that on the verdict's ``subset``, so that the charts show the verdict's figures.
    """
    points: dict[tuple[str, str], dict[str, Any]] = {}
    for row in rows:
        edit, arm, metric = _edit_name(row), row["arm"], row["metric"]
        title = edit if arm == "edit" else ", ".join(filter(None, [edit, ARMS[arm]["title"]]))
        point = points.setdefault(
            (edit, arm), {"edit": edit, "arm": arm, "title": title, "damage": {}}
        )
        estimate = [row[name] for name in _ESTIMATE]
        where = row["dataset"], row["subset"], row["fine_tuned"]
        if where == ("bbq", subset, False) and metric in MEASURES and row["value"] is not None:
            point[metric] = estimate
        elif where == ("tagging", "all", True) and metric.endswith("_change") and arm != UNEDITED:
            point["damage"][f"{row['task'].upper()} {metric.removesuffix('_change')}"] = estimate
    tasks = {task: [0, None, None] for point in points.values() for task in point["damage"]}
    points["", UNEDITED]["damage"] = tasks
    return sorted(points.values(), key=lambda dot: (dot["edit"], list(ARMS).index(dot["arm"])))


def _edit_name(row: dict[str, Any]) -> str:
    return Edit(row["method"], row["strength"]).name if row["method"] else ""
