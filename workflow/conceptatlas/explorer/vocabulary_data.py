"""A vocabulary's health, and what training changed, for the page."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.comparing.result import Comparison
from conceptatlas.evaluation.words import marked
from conceptatlas.health.result import IN_WORDS, Health
from conceptatlas.io.text import printable

Record = dict[str, Any]

_ROWS_SHOWN = 300


def health_data(name: str, health: Health, is_repaired: bool) -> Record:
    rows = [row | {"problem": IN_WORDS[row["problem"]]} for row in _first(health.tokens)]
    return {
        "name": name,
        "headline": " ".join(health.findings),
        "notes": health.provenance["notes"],
        "suspects": len(health.tokens),
        "has_broken": any(health.tokens["broken"].to_pylist()),
        "has_broken_in_use": len(health.in_use) > 0,
        "has_corpus": health.provenance["texts"] > 0,
        "is_repaired": is_repaired,
        "tokens": rows,
    }


def comparison_data(found: Comparison) -> Record:
    (summary,) = found.summary.to_pylist()
    moved = found.tokens.filter(pc.field("touched")).sort_by([("moved", "descending")])
    changed = found.communities.filter(pc.field("change").is_valid())
    lists = {
        "moved": moved,
        "added": found.tokens.filter(pc.field("added")),
        "removed": found.removed,
        "communities": changed.sort_by([("excess", "descending")]),
        "effects": found.effects.sort_by([("grew", "descending")]),
    }
    return {
        "name": f"{summary['before']} to {summary['after']}",
        "headline": found.findings[0],
        "findings": found.findings,
        "summary": summary,
        "matching": found.matching.to_pylist(),
        "totals": {key: len(table) for key, table in lists.items()},
        **{key: _first(table) for key, table in lists.items()},
    }


def map_columns(
    checks: dict[str, Health], compared: list[Comparison]
) -> Iterator[tuple[Record, Record]]:
    """Yield what else a map can be coloured by, with a value for some token ids."""

    def column(tokens: pa.Table, key: str) -> Record:
        values = tokens[key].cast(pa.float32()).to_numpy()
        return {"ids": tokens["token_id"].to_numpy().astype(np.uint32), "values": values}

    for name, health in checks.items():
        yield {"model": name, "title": "health", "kind": "health"}, column(health.tokens, "broken")
    for found in compared:
        (row,) = found.summary.to_pylist()
        about = {"model": row["after"], "title": f"movement since {row['before']}"}
        yield about | {"kind": "movement"}, column(found.tokens, "moved")


def _first(table: pa.Table) -> list[Record]:
    def shown(value: Any) -> Any:
        if isinstance(value, list):
            return ", ".join(map(printable, value))
        return printable(value) if isinstance(value, str) else value

    rows = table.slice(0, _ROWS_SHOWN).to_pylist()
    for row in rows if "word_start" in table.column_names else ():
        row["text"] = marked(row["text"], row["word_start"])
    return [{key: shown(value) for key, value in row.items()} for row in rows]
