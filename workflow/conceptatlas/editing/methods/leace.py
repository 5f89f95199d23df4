"""Least-squares concept erasure (LEACE; Belrose et al., 2023), fitted on a whole vocabulary.

The concept is which group a token is in, if any. The projection that erases it moves every group's
mean to the vocabulary's, and changes the rows as little as any affine map can.
"""

import numpy as np

from conceptatlas.core.parallel import blocks
from conceptatlas.editing.patches import Change
from conceptatlas.editing.settings import MethodOptions
from conceptatlas.evaluation.partitions import ClusteredEmbeddings

_ROWS_PER_BLOCK = 4096


def prepare(model: ClusteredEmbeddings, options: MethodOptions) -> Change:
    vectors, kept = model.embeddings.vectors, model.partitions.token_ids
    parts = [kept[block] for block in blocks(len(kept), _ROWS_PER_BLOCK)]
    mean = sum(vectors[ids].sum(axis=0, dtype=np.float64) for ids in parts) / len(kept)
    covariance = sum(rows.T @ rows for rows in (vectors[ids] - mean for ids in parts)) / len(kept)
    inverse = np.linalg.pinv(covariance, hermitian=True)

    def erase(groups: list[np.ndarray], _: np.random.Generator) -> np.ndarray:
        by_group = [vectors[ids].astype(np.float64) for ids in groups]
        offsets = np.array([rows.mean(axis=0) - mean for rows in by_group])
        readers, rows = offsets @ inverse, np.concatenate(by_group)
        amounts = (rows - mean) @ readers.T @ np.linalg.pinv(readers @ offsets.T, 1e-10)
        return rows - amounts @ offsets

    return erase
