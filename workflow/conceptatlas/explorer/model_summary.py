"""The little that the overview needs of a model: counts, headline findings and provenance."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.evaluation.findings import FLAGS, LISTED_ABOVE_SIZE, Findings
from conceptatlas.evaluation.naming import divergence
from conceptatlas.evaluation.overview import level_rows
from conceptatlas.evaluation.subject import Subject
from conceptatlas.tables import provenance

_HEADLINES = 8
_LABEL = ["community", "reference", "facet", "label"]


def model_summary(model: Subject, findings: Findings, agreement: pa.Table) -> dict[str, Any]:
    header, *levels = level_rows(findings, agreement)
    reasons = model.embeddings.tokens["excluded"].drop_null().to_pylist()
    return {
        "tokens": len(model.partitions.token_ids),
        "excluded": Counter(reasons),
        "levels": [dict(zip(header, row, strict=True)) for row in levels],
        "headlines": _headlines(findings),
        "hierarchy": model.hierarchy.provenance,
        "evaluation": provenance(findings.precision),
        "stability_runs": provenance(findings.stability)["settings"]["runs"],
    }


def _headlines(findings: Findings) -> list[dict[str, Any]]:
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
        alike = not is_own and any(_kind(at) == _kind(row) for at in chosen)
        repeats = any(at["label"] == row["label"] or _nested(at, row) for at in chosen)
        if len(chosen) < _HEADLINES and not alike and not repeats:
            chosen.append(row)
    return chosen


def _kind(row: dict[str, Any]) -> tuple[str, str]:
    return row["reference"], row["facet"]


def _nested(*rows: dict[str, Any]) -> bool:
    upper, lower = sorted(row["community"] for row in rows)
    return lower.startswith(f"{upper}_")
