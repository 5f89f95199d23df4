"""The few communities of a model that are most worth a look."""

from typing import Any

import numpy as np
import pyarrow.compute as pc

from conceptatlas.evaluation.findings import FLAGS, LISTED_ABOVE_SIZE, Findings
from conceptatlas.evaluation.significance import divergence

_HEADLINES = 8
_LABEL = ["community", "reference", "facet", "label"]


def headlines(findings: Findings) -> list[dict[str, Any]]:
    """Choose unflagged communities with strong and stable evidence, one of each kind."""
    flagged = np.any([findings.flags[flag].to_numpy() for flag in FLAGS], axis=0)
    named = findings.names.select([*_LABEL, "name"])
    named = named.append_column("stability", findings.stability["stability"]).filter(~flagged)
    large = findings.precision.filter(pc.field("size") > LISTED_ABOVE_SIZE)
    rows = large.join(named, _LABEL, join_type="inner").to_pylist()

    def strength(row: dict[str, Any]) -> tuple[float, str]:
        evidence = row["size"] ** 0.5 * divergence(row["precision"], row["base_rate"])
        stability = 1 if row["stability"] is None else row["stability"]
        return -evidence * stability**2, row["community"]

    chosen: list[dict[str, Any]] = []
    for row in sorted(rows, key=strength):
        is_own = row["facet"] == "label"
        alike = not is_own and any(_kind(earlier) == _kind(row) for earlier in chosen)
        repeats = any(
            earlier["label"] == row["label"] or _nested(earlier, row) for earlier in chosen
        )
        if len(chosen) < _HEADLINES and not alike and not repeats:
            chosen.append(row)
    return chosen


def in_words(row: dict[str, Any]) -> str:
    stability = "" if row["stability"] is None else f"; stability {row['stability']:.2f}"
    return (
        f"{row['name']} ({row['size']:,} tokens, {row['precision']:.0%} with that label against "
        f"{row['base_rate']:.1%} of all{stability})."
    )


def _kind(row: dict[str, Any]) -> tuple[str, str]:
    return row["reference"], row["facet"]


def _nested(*rows: dict[str, Any]) -> bool:
    upper, lower = sorted(row["community"] for row in rows)
    return lower.startswith(f"{upper}_")
