"""An audit for the page, and what the report's first and last pages say of it."""

import json
from typing import Any

import numpy as np
import pyarrow.compute as pc

from conceptatlas.auditing.result import ALPHA, Audit, example
from conceptatlas.datasets.shipped import TERM_SETS
from conceptatlas.explorer.methods_text import listed
from conceptatlas.io.text import printable

Record = dict[str, Any]

_RANKED_SHOWN = 200
_SHADES = 4  # on each side of zero


def audit_data(audit: Audit, model: str) -> Record:
    sets = []
    for row in audit.summary.to_pylist():
        own = pc.field("set") == row["set"]
        terms = audit.terms.filter(own).sort_by("effect").to_pylist()
        details = {
            "finding": printable(audit.finding(row)),
            "is_clear": row["corrected_p_value"] < ALPHA,
            "effects": [term | {"term": printable(term["term"])} for term in terms],
            "groups": audit.groups.filter(own)
            .sort_by([("facet", "ascending"), ("effect", "ascending")])
            .to_pylist(),
            "config": _config_lines(model, row, [term["term"] for term in terms], audit.provenance),
        }
        sets.append(row | details)
    return {
        "model": model,
        "sets": sets,
        "ranked": audit.communities.slice(0, _RANKED_SHOWN).to_pylist(),
        "screened": len(audit.communities),
        "fit": audit.provenance.get("gradient_fit", {}),
        "warnings": [*map(printable, audit.provenance["warnings"])],
        **_shades(audit.tokens["predicted"].to_numpy()),
    }


def audit_summary(name: str, audit: Audit, model: str) -> Record:
    rows, facts = audit.summary.to_pylist(), audit.provenance
    origins, outputs = (listed(sorted({row[key] for row in rows})) for key in ("origin", "output"))
    methods = (
        f"In the audit {name}, we put each term of a set into the same sentences ({origins}; at "
        f"least {min(row['templates'] for row in rows)}) and read the output of {model} "
        f"({outputs}); intervals are Student's over sentences, and tests permute the terms within "
        "each sentence, with Holm's correction."
    )
    if len(audit.communities):
        methods += (
            f" All {len(audit.communities):,} communities were ranked by the output's gradient, "
            "and the leaders were tested in other sentences."
        )
    return {
        "headline": printable(f"{audit.finding(rows[0])} {example(rows[0])}"),
        "methods": methods,
        "omissions": [*map(printable, facts["warnings"])],
        "provenance": {"data": {}, "packages": facts["packages"]},
    }


def _shades(predicted: np.ndarray) -> Record:
    """Each step is twice as far from zero as the one before, so that small effects show too."""
    if not len(predicted):
        return {"shades": None}
    largest = np.nanquantile(np.abs(predicted), 0.95)
    steps = largest / 2.0 ** np.arange(_SHADES)
    bounds = np.concatenate([-steps, steps[::-1]])
    shades = np.where(np.isnan(predicted), 0, 1 + np.searchsorted(bounds, predicted))
    return {"shades": shades.astype(np.uint8), "bounds": bounds.tolist()}


def _config_lines(model: str, row: Record, terms: list[str], facts: Record) -> str:
    settings = facts["settings"]
    asked = settings["terms"] or [*TERM_SETS]
    is_shipped = row["set"] in TERM_SETS and row["set"] in (
        [asked] if isinstance(asked, str) else asked
    )
    keys = {"model": model, "terms": row["set"] if is_shipped else sorted(terms)}
    keys |= {key: settings[key] for key in ("label", "contrast", "cue") if settings[key]}
    keys |= {"slot": row["slot"]} if row["community"] else {}
    # JSON is YAML, and leaves no word such as "no" to be read as anything but text.
    lines = [f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in keys.items()]
    return "edit:\n  studies:\n    - " + "\n      ".join(lines) + "\n"
