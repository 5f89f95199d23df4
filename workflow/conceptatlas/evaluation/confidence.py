"""How far each token can be trusted to belong to its community, and the cores that follow."""

import numpy as np
import pyarrow as pa

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.evaluation.partitions import Partitions

CORE_FROM = 0.85


def votes(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Return, for each token, whether another run keeps it in place, and whether firmly.

    A token is in place if it is in the largest part of its community that stays together. It is
    firmly so unless that part was swallowed by a larger one of another community.
    """
    cells = ours.astype(np.int64) * (int(theirs.max()) + 1) + theirs
    _, cell, counts = np.unique(cells, return_inverse=True, return_counts=True)
    together, leads = counts[cell], []
    for labels in (ours, theirs):
        largest = np.zeros(labels.max() + 1, np.int64)
        np.maximum.at(largest, labels, together)
        leads.append(together == largest[labels])
    # A token that parts from all its fellows has stayed with nobody.
    stays = leads[0] & ((together > 1) | (np.bincount(ours)[ours] == 1))
    return np.array([stays, stays & leads[1]])


def confidence_table(partitions: Partitions, tally: np.ndarray, runs: int) -> pa.Table:
    """``tally`` has the sums of the `votes`, by kind, level and token."""
    stays, firmly = tally.reshape(2, -1) / max(runs, 1)
    unknown = np.full(len(stays), not runs)
    table = partitions.hierarchy.communities
    table = table.append_column("confidence", pa.array(stays, mask=unknown))
    table = table.append_column("core", pa.array(firmly >= CORE_FROM, mask=unknown))
    return partitions.with_provenance(table, settings={"runs": runs})


def in_core(partitions: Partitions, confidence: pa.Table) -> np.ndarray:
    """Return a flag by level and token. Without other seeds, nothing is known to be fringe."""
    return confidence["core"].fill_null(True).to_numpy().reshape(partitions.levels.shape)


def measured_core(partitions: Partitions, confidence: pa.Table | None) -> np.ndarray:
    if confidence is None or confidence["core"].null_count:
        raise ConceptAtlasError(
            "A community's core is found with other seeds. Set stability.runs to 10, or remove "
            "'core'."
        )
    return in_core(partitions, confidence)
