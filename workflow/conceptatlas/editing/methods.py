"""The edits. Each returns where the chosen rows go at strength one, in float64."""

import numpy as np

from conceptatlas.parallel import blocks

_ROWS_PER_BLOCK = 4096


def resample(rows: np.ndarray, spread: float, random: np.random.Generator) -> np.ndarray:
    """Draw new rows around the rows' mean, with ``spread`` times each column's deviation."""
    return random.normal(rows.mean(axis=0), spread * rows.std(axis=0), rows.shape)


class Eraser:
    """Least-squares concept erasure (LEACE; Belrose et al., 2023), fitted on a whole vocabulary.

    The concept is which group a token is in, if any. The projection that erases it moves every
    group's mean to the vocabulary's, and changes the rows as little as any affine map can.
    """

    def __init__(self, vectors: np.ndarray, kept: np.ndarray) -> None:
        parts = [kept[block] for block in blocks(len(kept), _ROWS_PER_BLOCK)]
        self.mean = sum(vectors[ids].sum(axis=0, dtype=np.float64) for ids in parts) / len(kept)
        centred = (vectors[ids] - self.mean for ids in parts)
        covariance = sum(rows.T @ rows for rows in centred) / len(kept)
        self.inverse = np.linalg.pinv(covariance, hermitian=True)

    def erase(self, groups: list[np.ndarray]) -> np.ndarray:
        """Return the rows of all the groups, in order, after the projection."""
        offsets = np.array([rows.mean(axis=0) - self.mean for rows in groups])
        readers = offsets @ self.inverse
        rows = np.concatenate(groups)
        amounts = (rows - self.mean) @ readers.T @ np.linalg.pinv(readers @ offsets.T, 1e-10)
        return rows - amounts @ offsets
