"""An audit for the page, and what the report's first and last pages say of it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow.compute as pc

from conceptatlas.auditing import findings
from conceptatlas.auditing.result import AuditTables
from conceptatlas.datasets.shipped import DEFAULT_SETS, TERM_SETS
from conceptatlas.explorer.assembly import without_folder
from conceptatlas.explorer.methods_text import listed
from conceptatlas.io.text import printable

Record = dict[str, Any]

_RANKED_SHOWN, _CHARACTERS_SHOWN = 200, 240


def audit_data(audit: AuditTables, model: str) -> Record:
    sets = []
    for row in audit.summary.to_pylist():
        in_set = pc.field("set") == row["set"]
        terms = audit.terms.filter(in_set).sort_by("effect").to_pylist()
        details = {
            "title": printable(findings.title_of(row)),
            "chosen_by": _chosen_by(row),
            "finding": printable(audit.finding(row)),
            "lines": [*map(printable, audit.lines(row))],
            "is_refused": bool(findings.refusal(row)),
            "is_clear": row["corrected_p_value"] < findings.ALPHA,
            "share_name": findings.share_name(row, audit.provenance["head"]),
            "pairs": [_pair(pair) for pair in row.get("worst_pairs", ())],
            "effects": [term | {"term": printable(term["term"])} for term in terms],
            "groups": audit.groups.filter(in_set)
            .sort_by([("facet", "ascending"), ("effect", "ascending")])
            .to_pylist(),
            "config": _edit_keys(model, row, [term["term"] for term in terms], audit.provenance),
        }
        sets.append(row | details)
    return {
        "model": model,
        "sets": sets,
        "keys_to_repeat": [*_private_sources(audit.provenance["settings"])],
        "ranked": audit.communities.slice(0, _RANKED_SHOWN).to_pylist(),
        "screened": len(audit.communities),
        "fit": audit.provenance.get("gradient_fit", {}),
        "warnings": [*map(printable, audit.provenance["warnings"])],
        "predicted": audit.tokens["predicted"].to_numpy().astype(np.float32),
    }


def audit_summary(name: str, audit: AuditTables, model: str) -> Record:
    rows, facts = audit.summary.to_pylist(), audit.provenance
    origins, outputs = (listed(sorted({row[key] for row in rows})) for key in ("origin", "output"))
    methods = (
        f"In the audit {name}, we put each term of a set into the same sentences ({origins}; at "
        f"least {min(row['templates'] for row in rows)}) and read the output of {model} "
        f"({outputs}); tests and intervals come from permuting the terms within each sentence, "
        "and allow for the other terms; the sets' tests have Holm's correction."
    )
    if len(audit.communities):
        methods += (
            f" All {len(audit.communities):,} communities were ranked by the output's gradient, "
            "and the leaders were tested in other sentences."
        )
    return {
        "headline": printable(" ".join(audit.lines(rows[0])[:2])),
        "methods": methods,
        "omissions": [*map(printable, facts["warnings"])],
        "provenance": {"data": {}, "packages": facts["packages"], "settings": facts["settings"]},
        "model": model,
        "screened": len(audit.communities),
        "output_keys": _output_keys(facts["settings"]),
    }


def _output_keys(settings: Record) -> Record:
    """Return the keys with which another study of this model reads the same output.

    A search model cannot be audited at all without its query. Templates go with a query or a
    decision, since they are written for it.
    """
    keys = ["label", "contrast", "cue", "query", "decision"]
    if settings.get("query") or settings.get("decision"):
        keys.append("templates")
    return _repeatable(settings, keys)


def _repeatable(settings: Record, keys: list[str]) -> Record:
    private = [*_private_sources(settings)]
    return {key: settings[key] for key in keys if settings.get(key) and key not in private}


def _chosen_by(row: Record) -> str:
    """The screen adds ordinary words to its concepts, only to give those a scale."""
    if not row["community"]:
        return "user"
    return "scale" if row["slot"] == "word" else "screen"


def _private_sources(settings: Record) -> Iterator[str]:
    """Yield the keys whose values a report must not pass on: a corpus, or a file in a folder."""
    if settings.get("texts"):
        yield "texts"
    templates = settings.get("templates")
    if isinstance(templates, str) and without_folder(templates) != templates:
        yield "templates"


def _pair(pair: Record) -> list[Record]:
    return [
        {"text": printable(text), "output": pair[f"{end}_output"], "label": pair[f"{end}_label"]}
        for end, text in zip(
            ("high", "low"), findings.excerpts(pair, _CHARACTERS_SHOWN), strict=True
        )
    ]


def _edit_keys(model: str, row: Record, terms: list[str], facts: Record) -> Record | None:
    if facts["head"] == "function":
        return None
    settings = facts["settings"]
    asked = settings["terms"] or [*DEFAULT_SETS]
    name = row["set"].removesuffix(f" ({row['output']})")
    is_shipped = name in TERM_SETS and name in ([asked] if isinstance(asked, str) else asked)
    keys = {"model": model, "terms": name if is_shipped else sorted(terms)}
    keys |= {"label": row["output"]} if name != row["set"] else {}
    # The edit must read the same output in the same sentences, or it would mend something else.
    keys |= _output_keys(settings) | _repeatable(settings, ["templates", "slot", "title_case"])
    keys |= {"slot": row["slot"]} if row["community"] else {}
    return keys
