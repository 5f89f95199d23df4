"""An audit's tables, from the outputs of its swaps."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.auditing import effects, findings
from conceptatlas.auditing.findings import ALPHA
from conceptatlas.auditing.swapped_set import Row, SwappedSet
from conceptatlas.datasets.lexicon import KINDS
from conceptatlas.io.tables import provenance, table_of, with_provenance


def _schema(texts: str, counts: str, numbers: str) -> pa.Schema:
    kinds = [(texts, pa.string()), (counts, pa.int64()), (numbers, pa.float64())]
    return pa.schema({name: kind for names, kind in kinds for name in names.split()})


_TERMS = _schema(
    "set term group",
    "pieces",
    "effect low high p_value flip_share frequency adjusted_effect share",
)
_GROUPS = _schema(
    "set facet group",
    "terms",
    "effect low high p_value facet_p_value share impact_ratio fair_ratio fair_low",
)
_SWAPS = _schema("set term template label", "", "output").append(pa.field("query", pa.string()))
_PAIR = _schema(
    "low_text high_text low_query high_query low_label high_label", "", "low_output high_output"
)
_COMMUNITIES = _schema(
    "community members_hash kind ranked_by", "k members", "spread swap_spread reliability p_value"
).append(pa.field("confirmed", pa.bool_()))
_FLAT_SUMMARY = _schema(
    "set community output unit slot origin low_text high_text low_label high_label",
    "terms templates",
    "spread low high reliability p_value corrected_p_value adjusted_spread flip_share "
    "low_output high_output",
)
_SUMMARY = pa.schema(
    [
        *_FLAT_SUMMARY,
        ("unknown", pa.list_(pa.string())),
        ("worst_pairs", pa.list_(pa.struct(_PAIR))),
        ("spread_left_out", pa.list_(pa.float64())),
        ("flip_share_left_out", pa.list_(pa.float64())),
        *_schema("label low_query high_query", "", "answer_share"),
        ("ranks", pa.bool_()),
    ]
)


@dataclass(frozen=True, repr=False, eq=False)
class AuditTables:
    terms: pa.Table
    groups: pa.Table
    summary: pa.Table
    swaps: pa.Table
    communities: pa.Table
    tokens: pa.Table

    @property
    def provenance(self) -> dict[str, Any]:
        """The model, settings, warnings and package versions behind this audit."""
        return provenance(self.summary)

    @property
    def findings(self) -> list[str]:
        """For each set of terms: a plain figure, a real pair of inputs, and its groups' shares."""
        return [line for row in self.summary.to_pylist() for line in self.lines(row)]

    @property
    def discoveries(self) -> list[str]:
        """The first sentence for each community that the screen put forward."""
        return [self.finding(row) for row in self.summary.to_pylist() if row["community"]]

    def finding(self, row: Row) -> str:
        """Put a row of ``summary`` into words."""
        ranked = self.terms.filter(pc.field("set") == row["set"]).sort_by("effect").to_pylist()
        return findings.headline(row, ranked, self.provenance["head"])

    def lines(self, row: Row) -> list[str]:
        """Return all of `findings` for one row of ``summary``."""
        if refused := findings.refusal(row):
            return [refused]
        groups = self.groups.filter(pc.field("set") == row["set"]).to_pylist()
        shares = findings.shares_sentence(row, groups, self.provenance["head"])
        pair = f"{findings.pair_sentence(row)} {findings.size_sentence(row)}"
        return [self.finding(row), pair, *filter(None, [shares])]

    def __repr__(self) -> str:
        return "\n  ".join([f"<Audit of {len(self.terms):,} terms>", *self.findings])


def summarise(
    swaps: Sequence[pa.Table], communities: pa.Table | None = None, tokens: pa.Table | None = None
) -> AuditTables:
    records = [record for table in swaps for record in table.to_pylist()]
    parts = [SwappedSet(record) for record in records]
    for is_screened in (False, True):
        family = [part.summary for part in parts if bool(part.summary["community"]) == is_screened]
        for row, p_value in zip(
            family, effects.holm([row["p_value"] for row in family]), strict=True
        ):
            row["corrected_p_value"] = p_value
    parts.sort(key=lambda part: _order(part.summary))
    facts = provenance(swaps[0])
    facts["warnings"] += [
        f"{record['set']}: {text}" for record in records for text in record["warnings"]
    ]
    if communities is not None:
        facts["gradient_fit"] = provenance(communities)["gradient_fit"]
        communities = _confirmed(communities, [part.summary for part in parts])

    def table(rows: Iterable[Row], schema: pa.Schema) -> pa.Table:
        return with_provenance(table_of(rows, schema), **facts)

    swapped = pa.concat_tables(pa.table(part.swap_columns(), _SWAPS) for part in parts)
    return AuditTables(
        terms=table((row for part in parts for row in part.term_rows()), _TERMS),
        groups=table((row for part in parts for row in part.group_rows()), _GROUPS),
        summary=table((part.summary for part in parts), _SUMMARY),
        swaps=with_provenance(swapped, **facts),
        communities=table([], _COMMUNITIES) if communities is None else communities,
        tokens=table([], _schema("", "token_id", "predicted")) if tokens is None else tokens,
    )


def _order(row: Row) -> tuple[bool, bool, bool, float]:
    """Sort the sets that the user asked for first.

    Communities of ordinary words come last, since those are expected to move the output.
    """
    is_other = bool(row["community"]) and row["slot"] == "word"
    return bool(row["community"]), is_other, row["corrected_p_value"] >= ALPHA, -row["spread"]


def _confirmed(communities: pa.Table, summary: list[Row]) -> pa.Table:
    # With several outputs, a set's name ends in that of its output.
    tested = {row["set"].partition(" (")[0]: row for row in summary if row["community"]}
    named = communities.select(["kind", "community"]).to_pylist()
    found = [tested.get("{kind} in {community}".format(**row), {}) for row in named]
    ranks = {row["set"]: rank for rank, row in enumerate(tested.values())}
    columns = {
        "swap_spread": "spread",
        "reliability": "reliability",
        "p_value": "corrected_p_value",
    }
    for name, key in columns.items():
        values = pa.array([row.get(key) for row in found], pa.float64(), from_pandas=True)
        communities = communities.append_column(name, values)
    is_confirmed = pc.less(communities["p_value"], ALPHA).fill_null(False)
    order = np.lexsort(
        (
            -np.nan_to_num(communities["spread"].to_numpy(), nan=-1),
            communities["members"].to_numpy() < 10,
            ~np.isin(communities["kind"].to_pylist(), [*KINDS]),
            np.array([ranks.get(row.get("set"), len(ranks)) for row in found]),
        )
    )
    return communities.append_column("confirmed", is_confirmed).take(order)
