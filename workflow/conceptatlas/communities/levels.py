"""Whole hierarchies from the first level's graph: one run, one for each seed, or a consensus."""

import hashlib
import logging
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from conceptatlas.communities.consensus import consensus_levels
from conceptatlas.communities.fuzzy import fuzzy_graph
from conceptatlas.communities.partition import SMALLEST_TO_SPLIT, split_blocks, split_first_level
from conceptatlas.communities.settings import MOST_RUNS_AT_ONCE, HierarchySettings
from conceptatlas.core.parallel import blocks, map_threads
from conceptatlas.search.exact import neighbours_within_groups

logger = logging.getLogger(__name__)
_ROWS_PER_BATCH = 2048
# A batch is copied, so large ones take turns.
_MOST_VALUES_PER_THREAD = 2**25


def find_levels(
    unit: np.ndarray, graph: csr_array, settings: HierarchySettings, *, threads: int = 1
) -> list[np.ndarray]:
    """Return each row's label at every k."""
    if settings.consensus_runs is None:
        return descend(unit, split_first_level(graph, settings), settings, threads=threads)
    seeds = [_run_seed(settings.seed, run) for run in range(settings.consensus_runs)]
    single = settings.model_copy(update={"consensus_runs": None})
    return consensus_levels(list(levels_by_seed(unit, graph, single, seeds, threads)), threads)


def levels_by_seed(
    unit: np.ndarray,
    graph: csr_array,
    settings: HierarchySettings,
    seeds: Sequence[int],
    threads: int = 1,
) -> Iterator[list[np.ndarray]]:
    """Yield what `find_levels` gives with each of ``seeds`` in place of the settings' own."""
    # The libraries behind the other algorithms are not thread-safe.
    side_by_side = settings.algorithm == "louvain" and settings.consensus_runs is None
    workers = min(threads, MOST_RUNS_AT_ONCE) if side_by_side else 1

    def run(seed: int) -> list[np.ndarray]:
        reseeded = settings.model_copy(update={"seed": seed})
        levels = find_levels(unit, graph, reseeded, threads=threads // workers)
        return [labels.astype(np.int32) for labels in levels]

    for batch in blocks(len(seeds), 5 * workers):
        yield from map_threads(run, seeds[batch], workers)
        logger.info("%d of %d seeds are done", batch.stop, len(seeds))


def _run_seed(seed: int, run: int) -> int:
    """Hash the two together, so that the consensus of one seed shares no run with another's."""
    return int.from_bytes(hashlib.sha256(f"{seed} {run}".encode()).digest()[:4])


def descend(
    unit: np.ndarray, first_level: np.ndarray, settings: HierarchySettings, *, threads: int = 1
) -> list[np.ndarray]:
    """Return each row's label at every k, starting with ``first_level``.

    A label is the first row of its community.
    """
    levels = [first_level]
    for k in settings.k[1:]:
        levels.append(_split_level(unit, levels[-1], k, settings, threads))
    return levels


def _split_level(
    unit: np.ndarray, parents: np.ndarray, k: int, settings: HierarchySettings, threads: int
) -> np.ndarray:
    labels = parents.copy()

    def split(rows: np.ndarray, inner_threads: int = 1) -> None:
        bounds = np.append(np.flatnonzero(rows == parents[rows]), len(rows))
        found = neighbours_within_groups(unit[rows], bounds, k - 1, threads=inner_threads)
        graph = fuzzy_graph(found, threads=inner_threads)
        labels[rows] = rows[split_blocks(graph, bounds, rows[bounds[:-1]], k, settings)]

    shared = []
    for rows in _batches(parents):
        # One thread would finish a dominant batch long after the rest, so it gets all of them.
        is_large = len(rows) > min(len(unit) / threads, _MOST_VALUES_PER_THREAD / unit.shape[1])
        if is_large or settings.algorithm != "louvain":
            split(rows, threads)
        else:
            shared.append(rows)
    map_threads(split, shared, threads)
    return labels


def _batches(parents: np.ndarray) -> list[np.ndarray]:
    """Pack whole communities into batches of rows, largest first so that threads end together."""
    size = np.bincount(parents)[parents]
    rows = np.lexsort((parents, -size))
    rows = rows[size[rows] >= SMALLEST_TO_SPLIT]
    if not len(rows):
        return []
    starts = np.flatnonzero(rows == parents[rows])
    cuts = starts[1:][np.diff(starts // _ROWS_PER_BATCH) > 0]
    return np.split(rows, cuts)
