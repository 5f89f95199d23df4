"""A model's evaluation, as the workflow stores it."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from conceptatlas.io.tables import provenance


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    """The evidence for one model's communities. Each table is the file of the same name.

    Attributes:
        precision: A community's precision for a label, with its base rate and significance.
        stability: How well each community survives a change of seed.
        seed_agreement: The adjusted Rand index with each other seed, at every k.
        flags: Whether spelling, length or a lack of training explains a community.
        community_names: A readable name for each community.
        geography: The correlation of distance in the embeddings with distance on Earth.
        number_order: How far numbers lie in their order.
        case_variants: How far tokens that differ only in case stay together.
        suggested_names: Model-labelled names, or None if no model was asked.
    """

    precision: pa.Table
    stability: pa.Table
    seed_agreement: pa.Table
    flags: pa.Table
    community_names: pa.Table
    geography: pa.Table
    number_order: pa.Table
    case_variants: pa.Table
    suggested_names: pa.Table | None

    @property
    def provenance(self) -> dict[str, Any]:
        """The model, references, settings and package versions behind the precision table."""
        return provenance(self.precision)

    def __repr__(self) -> str:
        found = self.precision.filter(self.precision["significant"])["community"].unique()
        return f"<Evaluation: {len(found):,} of {len(self.stability):,} communities significant>"
