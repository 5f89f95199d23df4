"""Approximate neighbours from a FAISS inverted file, with their recall on a sample.

FAISS sorts the rows into cells, and compares each row with those of its nearest cells. The rows
that it finds get the same distances as in the exact search.
"""

import logging
import math
from typing import Any

import numpy as np

from conceptatlas.errors import ConceptAtlasError
from conceptatlas.parallel import blocks, map_threads
from conceptatlas.search.exact import nearest_neighbours
from conceptatlas.search.neighbours import Neighbours, no_neighbours
from conceptatlas.search.ranking import rank

logger = logging.getLogger(__name__)

_SAMPLE_ROWS = 1000
_TRAINING_ROWS_PER_CELL = 40  # with fewer, FAISS warns
_QUERIES_PER_CALL = 16384
_POOR_RECALL = 0.9


def approximate_neighbours(
    unit: np.ndarray, count: int, probes: int, *, threads: int = 1
) -> tuple[Neighbours, dict[str, Any]]:
    """Return the neighbours, and a record of the method and its recall."""
    try:
        import faiss

        from conceptatlas.search.faiss_backend import faiss_threads
    except (ImportError, OSError) as error:
        raise ConceptAtlasError(
            f"Approximate search needs FAISS ({error}). Install conceptatlas with its 'cpu' "
            "extra, or search exactly."
        ) from error

    size, width = unit.shape
    cells = max(1, min(4 * math.isqrt(size), size // _TRAINING_ROWS_PER_CELL))
    index = faiss.IndexIVFFlat(faiss.IndexFlatIP(width), width, cells, faiss.METRIC_INNER_PRODUCT)
    index.cp.max_points_per_centroid = _TRAINING_ROWS_PER_CELL
    index.cp.min_points_per_centroid = 1
    index.nprobe = min(probes, cells)
    found = no_neighbours(size, count)

    def rank_rows(task: tuple[np.ndarray, np.ndarray]) -> None:
        found.indices[task[0]], found.distances[task[0]] = rank(unit, *task, count)

    with faiss_threads(threads):
        index.train(unit)
        index.add(unit)
        # Rows of one cell probe nearly the same cells, which then stay in the processor's cache.
        order = np.concatenate([_rows_of(index.invlists, cell) for cell in range(cells)])
        for block in blocks(size, _QUERIES_PER_CALL):
            rows = order[block]
            candidates = index.search(unit[rows], count + 1)[1]
            tasks = [(rows[at], candidates[at]) for at in blocks(len(rows), 1024)]
            map_threads(rank_rows, tasks, threads)
    facts = {"method": "faiss_ivf_flat", "cells": cells, "probes": index.nprobe}
    del index
    return found, facts | {"faiss": faiss.__version__} | _recall(unit, found, threads)


def _rows_of(lists: Any, cell: int) -> np.ndarray:
    import faiss

    size = lists.list_size(cell)
    return faiss.rev_swig_ptr(lists.get_ids(cell), size) if size else np.empty(0, np.int64)


def _recall(unit: np.ndarray, found: Neighbours, threads: int) -> dict[str, Any]:
    """Measure the share of a random sample's exact neighbours that were found, or tied."""
    size, count = found.indices.shape
    order = np.random.default_rng(0).permutation(size)
    sample = slice(0, min(size, _SAMPLE_ROWS))
    exact = nearest_neighbours(unit[order], count, rows=sample, threads=threads).distances
    reach = exact[:, : max(1, min(count, size - 1))]
    shares = (found.distances[order[sample], : reach.shape[1]] <= reach[:, -1:]).mean(axis=1)
    recall, error = float(shares.mean()), float(shares.std() / math.sqrt(len(shares)))
    is_poor = recall < _POOR_RECALL
    logger.log(
        logging.WARNING if is_poor else logging.INFO,
        "the approximate search found %.1f%% of the neighbours of %d sampled rows%s",
        *(100 * recall, len(shares), "; more search.probes find more" if is_poor else ""),
    )
    return {"recall": recall, "recall_standard_error": error, "sampled_rows": len(shares)}
