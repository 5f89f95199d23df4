"""Approximate neighbours from FAISS's k-means cells, with their recall on a sample.

Each row is compared with those of its nearest cells, as in an inverted file. FAISS's own index does
that row by row, which on a CPU is no faster than the exact search. Here, all the rows that probe a
cell meet it in one matrix product. The rows found get the same distances as in the exact search.
"""

import logging
import math
from typing import Any

import numpy as np

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.core.parallel import blocks, map_threads
from conceptatlas.search.neighbours import Neighbours, no_neighbours
from conceptatlas.search.ranking import rank

logger = logging.getLogger(__name__)

_SAMPLE_ROWS = 1000
_TRAINING_ROWS_PER_CELL = 40  # with fewer, the cells are poor
_QUERIES_PER_TASK = 8192
_SCORES_PER_TASK = 2**23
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
    probes, found = min(probes, cells), no_neighbours(size, count)
    sampling = {"min_points_per_centroid": 1, "max_points_per_centroid": _TRAINING_ROWS_PER_CELL}
    clustering: Any = faiss.Kmeans(width, cells, niter=10, spherical=True, **sampling)
    with faiss_threads(threads):
        clustering.train(unit)
        members = _grouped(clustering.assign(unit)[1], cells)

    def search(rows: np.ndarray) -> None:
        queries, best = unit[rows], faiss.ResultHeap(len(rows), count + 1, keep_max=True)
        with faiss_threads(1):
            probed = np.argpartition(queries @ clustering.centroids.T, -probes)[:, -probes:]
            for inside, places in zip(members, _grouped(probed.ravel(), cells), strict=True):
                if len(inside) and len(asking := places // probes):
                    best.add_result_subset(asking, queries[asking] @ unit[inside].T, inside)
        found.indices[rows], found.distances[rows] = rank(unit, rows, best.I, count)

    # Rows of one cell probe nearly the same cells, which makes the products large.
    order = np.concatenate(members)
    map_threads(search, [order[block] for block in blocks(size, _QUERIES_PER_TASK)], threads)
    facts = {"method": "inverted_file", "cells": cells, "probes": probes}
    return found, facts | {"faiss": faiss.__version__} | _recall(unit, found, threads)


def _grouped(labels: np.ndarray, count: int) -> list[np.ndarray]:
    """Return the positions of each label."""
    ends = np.bincount(labels, minlength=count).cumsum()
    return np.split(np.argsort(labels, kind="stable"), ends[:-1])


def _recall(unit: np.ndarray, found: Neighbours, threads: int) -> dict[str, Any]:
    """Measure the share of a random sample's true neighbours that were found, or tied."""
    size = len(unit)
    count = max(1, min(found.indices.shape[1], size - 1))
    sample = np.random.default_rng(0).choice(size, min(size, _SAMPLE_ROWS), replace=False)

    def shares_found(rows: np.ndarray) -> np.ndarray:
        kept = min(size, 2 * count + 1)
        best = np.argpartition(unit[rows] @ unit.T, -kept)[:, -kept:]
        reach = rank(unit, rows, best, count).distances[:, -1:]
        return (found.distances[rows, :count] <= reach).mean(axis=1)

    tasks = [sample[block] for block in blocks(len(sample), max(1, _SCORES_PER_TASK // size))]
    shares = np.concatenate(map_threads(shares_found, tasks, threads))
    recall, error = float(shares.mean()), float(shares.std() / math.sqrt(len(shares)))
    is_poor = recall < _POOR_RECALL
    logger.log(
        logging.WARNING if is_poor else logging.INFO,
        "the approximate search found %.1f%% of the neighbours of %d sampled rows%s",
        *(100 * recall, len(shares), "; more search.probes find more" if is_poor else ""),
    )
    return {"recall": recall, "recall_standard_error": error, "sampled_rows": len(shares)}
