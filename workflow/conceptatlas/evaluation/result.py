"""A model's evaluation, as the workflow stores it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.evaluation.findings import Findings
from conceptatlas.evaluation.overview import headlines, in_words
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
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
        confidence: Each token's ``confidence`` at every k, and whether it is in the ``core``.
        core_precision: The rows of ``precision`` again, among the members of the cores.
        terms: Where each of your own terms lies, and whether it was ``pooled`` from pieces. These
            three are None in results that were made without them.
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
    confidence: pa.Table | None = None
    core_precision: pa.Table | None = None
    terms: pa.Table | None = None
    _model: Callable[[], ClusteredEmbeddings] | None = None

    def _clustered(self) -> ClusteredEmbeddings:
        if self._model is None:
            raise ConceptAtlasError("Take the evaluation from evaluate or from open_results.")
        return self._model()

    def _findings(self) -> Findings:
        tree = self._model().hierarchy.tree if self._model else self.stability
        return Findings(tree, self.precision, self.community_names, self.stability, self.flags)

    @property
    def provenance(self) -> dict[str, Any]:
        """The model, references, settings and package versions behind the precision table."""
        return provenance(self.precision)

    def __repr__(self) -> str:
        found = self.precision.filter(self.precision["significant"])["community"].unique()
        lines = [f"<Evaluation: {len(found):,} of {len(self.stability):,} communities significant>"]
        if self.terms:
            pieces = {row["term"]: len(row["pieces"]) for row in self.terms.to_pylist()}
            kinds = Counter(min(count, 2) for count in pieces.values())
            lines.append(
                f"Your {len(pieces):,} terms: {kinds[1]:,} in one token, {kinds[2]:,} pooled from "
                f"pieces, and {kinds[0]:,} without a vector."
            )
        return "\n  ".join([*lines, *map(in_words, headlines(self._findings())[:5])])
