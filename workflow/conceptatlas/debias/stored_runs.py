"""Stored answers and tags: saying what they are of, and gathering them again by variant."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.io.tables import provenance, with_provenance
from conceptatlas.scoring.preferences import Variant


def with_run_provenance(
    table: pa.Table, data: Sequence[pa.Table], settings: dict[str, Any], **facts: Any
) -> pa.Table:
    """Attach the settings, the data's sources, and the notice if any of the data is a sample."""
    records = [provenance(part) for part in data]
    cited = {role: file for record in records for role, file in record["data"].items()}
    notice = next(filter(None, (record["notice"] for record in records)), None)
    sampling = [record["settings"] for record in records]
    return with_provenance(
        table, settings=settings, data=cited, sampling=sampling, notice=notice, **facts
    )


def answers_by_variant(tables: Sequence[pa.Table]) -> dict[Variant, pa.Table]:
    parts = defaultdict(list)
    for table in tables:
        for arm in table["arm"].unique().to_pylist():
            variant = Variant(**provenance(table)["variant"] | {"arm": arm})
            parts[variant].append(table.filter(pc.field("arm") == arm).drop_columns("arm"))
    return {variant: pa.concat_tables(seeds) for variant, seeds in parts.items()}


def tags_by_variant(tables: Sequence[pa.Table]) -> dict[Variant, list[pa.Table]]:
    """Return each variant's tables in the order of their seeds, which pairs them across arms."""
    found = defaultdict(list)
    for table in sorted(tables, key=lambda table: provenance(table)["seed"]):
        found[Variant(**provenance(table)["variant"])].append(table)
    return found
