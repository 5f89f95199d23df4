"""An edit and its controls as one small table: the new rows of every arm and seed."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.io.tables import provenance
from conceptatlas.io.text import first_few

logger = logging.getLogger(__name__)

Change = Callable[[list[np.ndarray], np.random.Generator], np.ndarray]
"""What an edit method prepares."""


class Patch(NamedTuple):
    token_ids: np.ndarray
    rows: np.ndarray  # float32


@dataclass(frozen=True)
class Patches:
    table: pa.Table

    @property
    def variants(self) -> list[tuple[str, int]]:
        pairs = zip(self.table["arm"].to_pylist(), self.table["seed"].to_pylist(), strict=True)
        return list(dict.fromkeys(pairs))

    def of(self, arm: str, seed: int) -> Patch:
        chosen = self.table.filter((pc.field("arm") == arm) & (pc.field("seed") == seed))
        values = chosen["vector"].combine_chunks().flatten().to_numpy()
        return Patch(chosen["token_id"].to_numpy().copy(), values.reshape(len(chosen), -1).copy())

    def told_apart(self, vectors: np.ndarray) -> float:
        """Return the share of the edit's rows that are still nearest to their own old row."""
        patch = self.of("edit", 0)
        before = vectors[patch.token_ids].astype(np.float64)
        closeness = 2 * patch.rows @ before.T - (before**2).sum(axis=1)
        slack = 1e-9 * np.abs(closeness).max()  # for rows that were equal already
        return float(np.mean(closeness.diagonal() >= closeness.max(axis=1) - slack))

    def fit(self, vectors: np.ndarray) -> bool:
        """Return whether ``vectors`` has the rows that these patches were made from."""
        ids = np.unique(self.table["token_id"].to_numpy())
        return ids[-1] < len(vectors) and provenance(self.table)["replaces"] == rows_hash(
            vectors[ids]
        )


def announce(tokens: Sequence[str]) -> None:
    """Log the tokens that will change.

    This is a warning because only warnings reach the terminal in time for the user to stop the run.
    """
    logger.warning("Editing %s tokens: %s.", f"{len(tokens):,}", first_few(tokens, 12))


def rows_hash(rows: np.ndarray) -> str:
    return hashlib.sha256(rows.astype("<f4").tobytes()).hexdigest()


def as_stored(rows: np.ndarray, dtype: str | None) -> np.ndarray:
    """Round new rows as a 16-bit checkpoint will, so that the rows that are judged are saved."""
    rows = rows.astype(np.float16 if dtype == "F16" else np.float32).astype(np.float32)
    if dtype != "BF16":
        return rows
    # NumPy has no bfloat16, which is the upper half of a float32.
    return ((rows.view(np.uint32) + 0x8000) & 0xFFFF0000).view(np.float32)
