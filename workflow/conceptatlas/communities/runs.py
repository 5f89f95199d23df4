"""Whole hierarchies from the first level's graph: one run, one for each seed, or a consensus."""

import hashlib
import logging
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from conceptatlas.communities.consensus import consensus_levels
from conceptatlas.communities.levels import descend
from conceptatlas.communities.partition import split_first_level
from conceptatlas.communities.settings import MOST_RUNS_AT_ONCE, HierarchySettings
from conceptatlas.core.parallel import blocks, map_threads

logger = logging.getLogger(__name__)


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
