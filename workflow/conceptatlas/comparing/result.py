"""What changed between two checkpoints, in tables and in words."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.evaluation.words import marked_texts
from conceptatlas.io.tables import provenance
from conceptatlas.io.text import first_few, printable


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """What changed between two checkpoints. Each table is the file of the same name.

    Attributes:
        tokens: Each token of the later one: how far it ``moved``, whether training ``touched`` or
            ``added`` it, its ``community``, and its neighbours before and after.
        removed: The tokens that only the earlier one has.
        communities: Each community of the earlier one, with its ``change``, if it has one.
        matching: The share of communities that match at each k, beside the ``ceiling_a`` that
            another seed of the earlier one reaches.
        effects: Each audited term's effect ``before`` and ``after``, and whether it ``grew``.
        summary: One row, with the counts and with what all rows share.
    """

    tokens: pa.Table
    removed: pa.Table
    communities: pa.Table
    matching: pa.Table
    effects: pa.Table
    summary: pa.Table

    @property
    def provenance(self) -> dict[str, Any]:
        """The models and package versions behind this comparison."""
        return provenance(self.summary)

    @property
    def findings(self) -> list[str]:
        """The main findings, a sentence each."""
        return [*map(printable, _findings(self))]

    def __repr__(self) -> str:
        (row,) = self.summary.to_pylist()
        return "\n  ".join([f"<Comparison of {row['before']} with {row['after']}>", *self.findings])


def _findings(found: Comparison) -> Iterator[str]:
    (row,) = found.summary.to_pylist()
    shared = []
    if abs(row["scale"] - 1) > 1e-5:
        shared.append(f"was scaled by {row['scale']:.5g}")
    if row["rotation"] > 0.01:
        shared.append(f"turned by {row['rotation']:.2g} degrees")
    whole = f" The whole table {' and '.join(shared)}." if shared else ""
    if not row["touched"]:
        yield f"None of the {row['compared']:,} rows moved on its own.{whole}"
    else:
        most = found.tokens.sort_by([("moved", "descending")]).slice(0, min(8, row["touched"]))
        yield (
            f"Training touched {row['touched']:,} of {row['compared']:,} rows, by up to "
            f"{row['most_moved']:.1%} of a row's length. Most moved: "
            f"{first_few(marked_texts(most))}.{whole}"
        )
    for token in found.tokens.filter(pc.field("added")).slice(0, 1).to_pylist():
        neighbours = token["neighbours_after"]
        beside = f", beside {first_few(neighbours[:3])}" if neighbours else ""
        yield f"Tokens added: {row['added']:,}, such as {token['text']}{beside}."
    if row["removed"]:
        yield f"Tokens removed: {first_few(marked_texts(found.removed))}."
    changed = found.communities.filter(pc.field("change").is_valid())
    for community in changed.sort_by([("excess", "descending")]).slice(0, 1).to_pylist():
        kinds = Counter(changed["change"].to_pylist())
        counts = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())
        how = f", which {community['change']}" if len(kinds) > 1 else ""
        yield f"Of the communities, {counts}. The clearest of them: '{community['name']}'{how}."
    levels = found.matching.filter(pc.field("ceiling_a").is_valid()).to_pylist()
    for level in levels[(len(levels) - 1) // 2 :][:1]:
        yield (
            f"At k = {level['k']}, {level['share_a']:.0%} of the communities match, where another "
            f"seed of the same table matches {level['ceiling_a']:.0%}."
        )
    if grown := found.effects.filter(pc.field("grew"))["term"].to_pylist():
        yield f"Of {len(found.effects):,} audited effects, these grew: {first_few(grown)}."
