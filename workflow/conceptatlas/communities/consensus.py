"""One hierarchy that many seeds agree on.

A token is described by the community that it had in every run. Tokens with like descriptions are
grouped by Ward's criterion, level by level, inside the groups of the level above (after Topchy,
Jain and Punch, 2005). Each run is a whole hierarchy of its own, so that a chance split near the
top does not decide the graphs below it. All sums are of whole numbers, and so are exact.
"""

import numpy as np
from scipy.sparse import csr_array

from conceptatlas.communities.partition import SMALLEST_TO_SPLIT
from conceptatlas.core.parallel import blocks, map_threads

# Merging pauses at these multiples of the final count, for tokens to move to a better group.
_STAGES = (4, 3, 2.3, 1.8, 1.5, 1.25, 1.1, 1, 1, 1, 1)
_ROWS_PER_TASK = 4096


def consensus_levels(runs: list[list[np.ndarray]], threads: int = 1) -> list[np.ndarray]:
    """Return the levels on which ``runs`` agree. As in a run, a label is its group's first row.

    Each level aims at the median number of communities, so it neither collapses nor shatters.
    """
    parents = np.zeros(len(runs[0][0]), np.int64)
    levels = []
    for labellings in zip(*runs, strict=True):
        counts = [len(np.unique(labels)) for labels in labellings]
        may_split = np.bincount(parents)[parents] >= SMALLEST_TO_SPLIT
        nested = [_crossed(parents, labels * may_split) for labels in labellings]
        # A fine start: the tokens that three runs, the finest among them, all keep together.
        groups = _crossed(_crossed(nested[0], nested[-1]), nested[np.argmax(counts)])
        described = _descriptions(nested)
        for stage in _STAGES:
            groups = _merge(described, groups, int(stage * np.median(counts)))
            groups = _move(described, groups, threads)
        parents = np.unique(groups, return_index=True)[1][groups]
        levels.append(parents)
    return levels


def _numbered(labels: np.ndarray) -> np.ndarray:
    return np.unique(labels, return_inverse=True)[1].astype(np.int32)


def _crossed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Number the groups of tokens that are together in both labellings."""
    return _numbered(first.astype(np.int64) * len(first) + second)


def _descriptions(labellings: list[np.ndarray]) -> csr_array:
    """Return a row per token, with a one for its community in each run."""
    widths = np.array([labels.max() + 1 for labels in labellings], np.int32)
    columns = np.column_stack(labellings) + (widths.cumsum(dtype=np.int32) - widths)
    starts = np.arange(0, columns.size + 1, len(labellings))
    return csr_array((np.ones(columns.size, np.int64), columns.ravel(), starts))


def _summing(groups: np.ndarray) -> csr_array:
    return csr_array((np.ones(len(groups), np.int64), (groups, np.arange(len(groups)))))


def _merge(described: csr_array, groups: np.ndarray, target: int) -> np.ndarray:
    """Merge groups that are each other's cheapest partner, until ``target`` are left.

    Only groups that were together in some run are candidates.
    """
    sums = _summing(groups) @ described
    products, sizes = sums @ sums.T, np.bincount(groups)
    while (excess := len(sizes) - target) > 0:
        first, second = np.repeat(np.arange(len(sizes)), np.diff(products.indptr)), products.indices
        spread = products.diagonal() / sizes
        cost = spread[first] * sizes[second] + spread[second] * sizes[first] - 2 * products.data
        cost = np.where(first == second, np.inf, cost / (sizes[first] + sizes[second]))
        partner, cheapest = _lowest_in_rows(products, cost)
        merged_into = np.arange(len(sizes))
        # Only `excess` more merges are needed. A costly pair waits for a later round, since
        # cheaper merges may reach the target without it.
        is_due = cheapest <= np.partition(cheapest, excess)[excess]
        merging = np.flatnonzero(
            (partner[partner] == merged_into) & (partner < merged_into) & is_due
        )[:excess]
        if not len(merging):
            break
        merged_into[merging] = partner[merging]
        merged = _numbered(merged_into)
        summing = _summing(merged)
        groups, sizes, products = merged[groups], summing @ sizes, summing @ products @ summing.T
    return groups


def _move(described: csr_array, groups: np.ndarray, threads: int) -> np.ndarray:
    """Move each token to the group whose summed description has the highest cosine with its own."""
    sums = _summing(groups) @ described
    lengths, by_community = np.sqrt((sums * sums).sum(axis=1)), sums.T.tocsr()

    def best(rows: slice) -> np.ndarray:
        products = described[rows] @ by_community
        return _lowest_in_rows(products, -products.data / lengths[products.indices])[0]

    return _numbered(
        np.concatenate(map_threads(best, blocks(len(groups), _ROWS_PER_TASK), threads))
    )


def _lowest_in_rows(layout: csr_array, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's column of the lowest value, the first on a tie, and that value."""
    lowest = np.minimum.reduceat(values, layout.indptr[:-1])
    is_lowest = values == np.repeat(lowest, np.diff(layout.indptr))
    columns = np.where(is_lowest, layout.indices, layout.shape[1])
    return np.minimum.reduceat(columns, layout.indptr[:-1]), lowest
