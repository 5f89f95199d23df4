"""Searching a table block by block, when a device cannot hold all of it."""

import logging
from collections.abc import Callable

import numpy as np

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.core.parallel import blocks

logger = logging.getLogger(__name__)

Candidates = tuple[np.ndarray, np.ndarray]
BlockSearch = Callable[[np.ndarray, np.ndarray, int], Candidates]
"""Takes a block of the table, queries and a count. Returns rows of the block, and their scores."""

_SMALLEST_BLOCK = 256


def in_blocks(
    search: BlockSearch, table: np.ndarray, queries: np.ndarray, count: int
) -> Candidates:
    """Try the whole table, and halve the blocks until they fit.

    Free memory is no guide: other jobs share the device, and the libraries keep reserves.
    """
    size = len(table)
    while True:
        try:
            return _best_of_blocks(search, table, queries, count, size)
        except RuntimeError as error:
            if "out of memory" not in str(error):  # the words of both FAISS and torch
                raise
        size = -(-size // 2)
        if size < _SMALLEST_BLOCK:
            raise ConceptAtlasError(
                "The GPU has no memory left, even for a small block of the table. Stop what else "
                "runs on it, or choose the back end 'cpu'."
            )
        logger.info("the device is out of memory; trying blocks of %s rows", f"{size:,}")


def _best_of_blocks(
    search: BlockSearch, table: np.ndarray, queries: np.ndarray, count: int, size: int
) -> Candidates:
    indices, scores = np.empty((len(queries), 0), np.int32), np.empty((len(queries), 0), np.float32)
    for block in blocks(len(table), size):
        found, found_scores = search(table[block], queries, min(count, block.stop - block.start))
        indices = np.hstack([indices, found + block.start])
        scores = np.hstack([scores, found_scores])
        if scores.shape[1] > count:
            best = np.argpartition(scores, -count, axis=1)[:, -count:]
            indices = np.take_along_axis(indices, best, axis=1)
            scores = np.take_along_axis(scores, best, axis=1)
    return indices, scores
