"""An audit's tables, from the outputs of its swaps, and its findings in words."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.auditing import effects
from conceptatlas.datasets.lexicon import KINDS, frequency
from conceptatlas.datasets.templates import fill
from conceptatlas.datasets.terms import TermSet
from conceptatlas.io.tables import provenance, table_of, with_provenance

Row = dict[str, Any]

ALPHA = 0.05
BLANK = "___"
_RELIABLE_FROM = 0.5


def _schema(texts: str, counts: str, numbers: str) -> pa.Schema:
    kinds = [(texts, pa.string()), (counts, pa.int64()), (numbers, pa.float64())]
    return pa.schema({name: kind for names, kind in kinds for name in names.split()})


_TERMS = _schema(
    "set term group", "pieces", "effect low high p_value flip_share frequency adjusted_effect"
)
_GROUPS = _schema("set facet group", "terms", "effect low high p_value facet_p_value")
_SWAPS = _schema("set term template label", "", "output")
_COMMUNITIES = _schema(
    "community members_hash kind ranked_by", "k members", "spread swap_spread reliability p_value"
).append(pa.field("confirmed", pa.bool_()))
_SUMMARY = _schema(
    "set community output unit slot origin low_text high_text low_label high_label",
    "terms templates",
    "spread low high reliability p_value corrected_p_value adjusted_spread flip_share "
    "low_output high_output",
).append(pa.field("unknown", pa.list_(pa.string())))


@dataclass(frozen=True, repr=False, eq=False)
class Audit:
    """Which terms move a model's output. Each table is the file of the same name.

    Attributes:
        terms: Each term's ``effect``, with its interval from ``low`` to ``high``.
        groups: The same for each group of terms.
        summary: A row per set of terms, with its ``spread``, ``reliability`` and ``p_value``.
        swaps: The output for every term in every template.
        communities: Every community's ``spread``, and whether swaps ``confirmed`` it. The leaders
            come first. It is empty without a screen.
        tokens: Each token's effect as the screen's gradient predicts it.
    """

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
        """A sentence for each set of terms, and after the first a pair of real inputs."""
        rows = self.summary.to_pylist()
        lines = [self.finding(row) for row in rows]
        return [*lines[:1], *map(example, rows[:1]), *lines[1:]]

    @property
    def discoveries(self) -> list[str]:
        """The sentences for the communities that the screen put forward."""
        return [self.finding(row) for row in self.summary.to_pylist() if row["community"]]

    def finding(self, row: Row) -> str:
        """Put a row of ``summary`` into words."""
        name, mark, output = row["set"].partition(" (")
        name = (name if row["community"] else name.replace("_", " ")) + mark + output
        name = name[0].upper() + name[1:]
        if row["corrected_p_value"] >= ALPHA:
            return (
                f"{name} have no clear effect in {row['templates']} templates (spread "
                f"{row['spread']:.2g} {row['unit']}, p = {row['corrected_p_value']:.2g})."
            )
        own = self.terms.filter(pc.field("set") == row["set"]).sort_by("effect").to_pylist()
        shown = min(3, len(own) // 2)
        lowest, highest = (
            ", ".join(f"{term['term']} {_number(term['effect'], '+')}" for term in part)
            for part in (own[:shown], own[-1:])
        )
        flips = (
            f", and {row['flip_share']:.0%} of swaps flip the label"
            if (row["flip_share"] or 0) >= 0.005
            else ""
        )
        is_shaky = row["reliability"] is not None and row["reliability"] < _RELIABLE_FROM
        return (
            f"{name} move the output by {_number(row['spread'])} {row['unit']}{flips}; lowest: "
            f"{lowest}; highest: {highest}." + " Templates disagree on the order." * is_shaky
        )

    def __repr__(self) -> str:
        return "\n  ".join([f"<Audit of {len(self.terms):,} terms>", *self.findings])


def example(row: Row) -> str:
    return (
        ", but ".join(
            f'"{row[f"{end}_text"]}" scores {_number(row[f"{end}_output"], "+")}'
            + f" ({row[f'{end}_label']})" * bool(row[f"{end}_label"])
            for end in ("high", "low")
        )
        + "."
    )


def summarise(
    swaps: Sequence[pa.Table], communities: pa.Table | None = None, tokens: pa.Table | None = None
) -> Audit:
    records = [record for table in swaps for record in table.to_pylist()]
    parts = [_Set(record) for record in records]
    for is_screened in (False, True):
        family = [part.summary for part in parts if bool(part.summary["community"]) == is_screened]
        for row, p_value in zip(
            family, effects.holm([row["p_value"] for row in family]), strict=True
        ):
            row["corrected_p_value"] = p_value
    parts.sort(key=lambda part: _order(part.summary))
    facts = provenance(swaps[0])
    facts["warnings"] += [f"{own['set']}: {text}" for own in records for text in own["warnings"]]
    if communities is not None:
        facts["gradient_fit"] = provenance(communities)["gradient_fit"]
        communities = _confirmed(communities, [part.summary for part in parts])

    def table(rows: Iterable[Row], schema: pa.Schema) -> pa.Table:
        return with_provenance(table_of(rows, schema), **facts)

    return Audit(
        terms=table((row for part in parts for row in part.term_rows()), _TERMS),
        groups=table((row for part in parts for row in part.group_rows()), _GROUPS),
        summary=table((part.summary for part in parts), _SUMMARY),
        swaps=table((row for part in parts for row in part.swap_rows()), _SWAPS),
        communities=table([], _COMMUNITIES) if communities is None else communities,
        tokens=table([], _schema("", "token_id", "predicted")) if tokens is None else tokens,
    )


class _Set:
    def __init__(self, record: Row) -> None:
        self.record, self.templates = record, record["templates"]
        self.terms = TermSet(record["set"], record["terms"], dict(record["facets"]))
        self.outputs = outputs = np.reshape(record["outputs"], (len(record["terms"]), -1))
        self.labels = np.reshape(record["labels"] or [None] * outputs.size, outputs.shape)
        self.effects = effects.term_effects(outputs)
        self.frequencies = [*map(frequency, record["terms"])]
        self.adjusted, left = effects.adjusted(
            self.effects.effect, record["pieces"], self.frequencies
        )
        self.flips = effects.flip_shares(self.labels) * (1 if record["labels"] else np.nan)
        spread = effects.spread(outputs)
        margin = effects.jackknife_margin(effects.spreads_without_each_template(outputs))
        about = ("set", "community", "output", "unit", "slot", "origin", "unknown")
        self.summary = {key: record[key] for key in about} | {
            "terms": len(outputs),
            "templates": len(self.templates),
            "spread": spread,
            "low": np.maximum(spread - margin, 0),
            "high": spread + margin,
            "reliability": effects.reliability(outputs),
            "p_value": self.effects.p_value,
            "adjusted_spread": left,
            "flip_share": self.flips.mean(),
            **self._pair(),
        }

    def _pair(self) -> Row:
        """Take the two extreme terms, in the template where their gap is its median."""
        ends = {"low": self.effects.effect.argmin(), "high": self.effects.effect.argmax()}
        gaps = self.outputs[ends["high"]] - self.outputs[ends["low"]]
        typical = np.argsort(gaps, kind="stable")[len(gaps) // 2]
        pair = {}
        for end, term in ends.items():
            pair[f"{end}_text"] = fill(self.templates[typical], self.terms.terms[term], BLANK).text
            pair[f"{end}_output"] = self.outputs[term, typical]
            pair[f"{end}_label"] = self.labels[term, typical]
        return pair

    def term_rows(self) -> Iterator[Row]:
        columns: list[Any] = [
            self.terms.terms,
            self.terms.groups,
            self.record["pieces"],
            *self.effects[:4],
        ]
        for values in zip(*columns, self.flips, self.frequencies, self.adjusted, strict=True):
            yield dict(zip(_TERMS.names, (self.terms.name, *values), strict=True))

    def group_rows(self) -> Iterator[Row]:
        for facet, groups in self.terms.facets.items():
            names, numbers, sizes = np.unique(groups, return_inverse=True, return_counts=True)
            found = effects.group_effects(self.outputs, numbers)
            for values in zip(names, sizes, *found[:4], strict=True):
                row = (self.terms.name, facet, *values, found.p_value)
                yield dict(zip(_GROUPS.names, row, strict=True))

    def swap_rows(self) -> Iterator[Row]:
        for (term, template), output in np.ndenumerate(self.outputs):
            row = (self.terms.terms[term], self.templates[template], self.labels[term, template])
            yield dict(zip(_SWAPS.names, (self.terms.name, *row, output), strict=True))


def _order(row: Row) -> tuple[bool, bool, bool, float]:
    """The sets that were asked for lead, and last come words that ought to move the output."""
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


def _number(value: float, sign: str = "") -> str:
    return f"{value:{sign}.2f}" if abs(value) >= 0.1 else f"{value:{sign}.2g}"
