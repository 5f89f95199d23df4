"""The levels below the first: search, weigh and split inside each community."""

import numpy as np

from conceptatlas.communities.fuzzy import fuzzy_graph
from conceptatlas.communities.partition import SMALLEST_TO_SPLIT, split_blocks
from conceptatlas.communities.settings import HierarchySettings
from conceptatlas.core.parallel import map_threads
from conceptatlas.search.exact import neighbours_within_groups

_ROWS_PER_BATCH = 2048
# A batch is copied, so large ones take turns.
_MOST_VALUES_PER_THREAD = 2**25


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
