"""Exact Ward linkage, in memory that grows linearly with the number of rows.

Merging two clusters that are each other's nearest brings neither nearer to any third. So all such
pairs merge in one round, and a distance that was once measured stays a lower bound. A cluster keeps
a few candidates and a floor under all the others, and searches again only when its best candidate
is no longer below that floor. Products in float32 give those bounds; every decision is in float64.

The cost of a merge is |a - b|² / (1/size of a + 1/size of b), the rise in the sum of squares.
"""

import hashlib
from typing import NamedTuple

import numpy as np

from conceptatlas.core.parallel import blocks, kernel, map_threads
from conceptatlas.core.row_blocks import row_blocks

_CANDIDATES = 32
_PRODUCTS_PER_BLOCK = 2**24
_QUERIES_PER_BLOCK = 512
_DEAD_SHARE_TO_COMPACT = 0.05
_SCAN = 64


class _Clusters(NamedTuple):
    """A merged cluster keeps the number of one of its parts."""

    centroids: np.ndarray
    inverse_sizes: np.ndarray
    merged_into: np.ndarray
    candidates: np.ndarray
    bounds: np.ndarray  # under the cost of each candidate, rising
    floors: np.ndarray  # under the cost of every other cluster
    nearest: np.ndarray
    costs: np.ndarray


def ward_linkage(
    vectors: np.ndarray, sizes: np.ndarray | None = None, *, threads: int = 1
) -> np.ndarray:
    """Return the linkage matrix that ``scipy.cluster.hierarchy.ward`` gives.

    With ``sizes``, each row stands for that many equal points. Rows must be finite.
    """
    first_equal = _first_equal_rows(vectors)
    distinct = np.flatnonzero(first_equal == np.arange(len(vectors)))
    repeated = np.setdiff1d(np.arange(len(vectors)), distinct)
    centroids = np.empty((len(distinct), vectors.shape[1]))
    for block, values in row_blocks(vectors, distinct):
        centroids[block] = values
    weights = np.bincount(first_equal, sizes)[distinct].astype(np.float64)
    kept, gone, costs = _merges(centroids, weights, threads)
    return _as_linkage(
        np.concatenate([first_equal[repeated], distinct[kept]]),
        np.concatenate([repeated, distinct[gone]]),
        np.concatenate([np.zeros(len(repeated)), np.sqrt(2 * costs)]),
    )


def _first_equal_rows(vectors: np.ndarray) -> np.ndarray:
    """Equal rows all tie, and would merge one pair to a round."""
    first: dict[bytes, int] = {}
    rows = (row for _, block in row_blocks(vectors, np.arange(len(vectors))) for row in block)
    digests = (hashlib.sha256(row.tobytes()).digest() for row in rows)
    return np.array([first.setdefault(digest, index) for index, digest in enumerate(digests)])


def _merges(centroids: np.ndarray, sizes: np.ndarray, threads: int) -> tuple[np.ndarray, ...]:
    count = len(centroids)
    state = _Clusters(
        centroids,
        1 / sizes,
        np.arange(count),
        np.zeros((count, _CANDIDATES), np.int64),
        np.zeros((count, _CANDIDATES)),
        np.zeros(count),
        np.zeros(count, np.int64),
        np.zeros(count),
    )
    screen, live, unknown = _Screen(state), np.arange(count), np.arange(count)
    rounds = [(live[:0], live[:0], np.zeros(0))]
    while len(live) > 1:
        screen.search(unknown, threads)
        partners = state.nearest[live]
        kept = live[(state.nearest[partners] == live) & (live < partners)]
        if not len(kept):  # exact ties can point in a circle, and then the cheapest may merge
            kept = live[[np.argmin(state.costs[live])]]
        gone = state.nearest[kept]
        rounds.append((kept, gone, state.costs[kept]))
        _merge(state, sizes, kept, gone)
        screen.update(kept, gone)
        live = live[state.merged_into[live] == live]
        changed = np.zeros(count, bool)
        changed[kept] = changed[gone] = True
        unsure = live[changed[state.nearest[live]] & ~changed[live]]
        unknown = np.concatenate([kept, unsure[~_recheck(state, unsure)]])
    return tuple(np.concatenate(column) for column in zip(*rounds, strict=True))


class _Screen:
    """The live centroids in float32, centred and scaled so that they lose the fewest digits."""

    def __init__(self, state: _Clusters) -> None:
        self.state, (count, width) = state, state.centroids.shape
        self.centre = state.centroids.mean(axis=0)
        self.scale = np.ptp(state.centroids, axis=0).max() or 1.0
        # A product errs by at most `width` roundings, and the steps around it by a few more.
        self.shrink = 1 - (width + 16) * 2.0**-24
        self.clusters, self.slots = np.arange(count), np.arange(count)
        self.rows = np.empty((count, width), np.float32)
        self.squares, self.inverse_sizes = np.empty((2, count), np.float32)
        self.update(self.clusters, self.clusters[:0])

    def update(self, kept: np.ndarray, gone: np.ndarray) -> None:
        for block, values in row_blocks(self.state.centroids, kept):
            slots, values = self.slots[kept[block]], (values - self.centre) / self.scale
            self.rows[slots] = values
            self.squares[slots] = np.einsum("ij,ij->i", values, values) * self.shrink
            self.inverse_sizes[slots] = self.state.inverse_sizes[kept[block]]
        self.squares[self.slots[gone]] = np.inf
        is_live = np.isfinite(self.squares)
        if is_live.mean() < 1 - _DEAD_SHARE_TO_COMPACT:
            self.clusters, self.rows = self.clusters[is_live], self.rows[is_live]
            self.squares, self.inverse_sizes = self.squares[is_live], self.inverse_sizes[is_live]
            self.slots[self.clusters] = np.arange(len(self.clusters))

    def search(self, queries: np.ndarray, threads: int) -> None:
        def search_block(block: slice) -> None:
            slots = self.slots[queries[block]]
            products = self.rows[slots] @ self.rows.T
            columns = self.clusters, self.squares, self.inverse_sizes
            _choose(self.state, slots, products, *columns, self.scale**2)

        most = min(_QUERIES_PER_BLOCK, max(32, _PRODUCTS_PER_BLOCK // len(self.rows)))
        step = min(most, max(8, -(-len(queries) // threads)))
        map_threads(search_block, blocks(len(queries), step), threads)


@kernel
def _choose(
    state: _Clusters,
    slots: np.ndarray,
    products: np.ndarray,
    clusters: np.ndarray,
    squares: np.ndarray,
    inverse_sizes: np.ndarray,
    scale: float,
) -> None:
    """Find each query's candidates, floor and nearest cluster, from its row of products."""
    lowest, owners = np.empty(_CANDIDATES + 1, np.float32), np.empty(_CANDIDATES + 1, np.int64)
    for row, slot in enumerate(slots):
        cluster, bounds = clusters[slot], products[row]
        square, inverse = squares[slot], inverse_sizes[slot]
        for place in range(len(bounds)):
            gap = square + squares[place] - np.float32(2) * bounds[place]
            bounds[place] = gap / (inverse + inverse_sizes[place])
        bounds[slot] = np.inf
        lowest[:], owners[:] = np.inf, cluster
        for start in range(0, len(bounds), _SCAN):
            run, limit, hits = bounds[start : start + _SCAN], lowest[-1], 0
            for place in range(len(run)):  # without a branch, so that it is vectorised
                hits += run[place] < limit
            for place in range(len(run) if hits else 0):
                if run[place] < lowest[-1]:
                    _insert(lowest, owners, run[place], clusters[start + place])
        for place in range(_CANDIDATES):
            state.candidates[cluster, place] = owners[place]
            state.bounds[cluster, place] = lowest[place] * scale
        state.floors[cluster] = lowest[-1] * scale
        if not _settle(state, cluster):  # more near ties than candidates
            for place in range(len(bounds)):
                if bounds[place] * scale <= state.costs[cluster]:
                    _offer(state, cluster, clusters[place])


@kernel
def _insert(lowest: np.ndarray, owners: np.ndarray, value: float, owner: int) -> None:
    place = len(lowest) - 1
    while place and lowest[place - 1] > value:
        lowest[place], owners[place] = lowest[place - 1], owners[place - 1]
        place -= 1
    lowest[place], owners[place] = value, owner


@kernel
def _recheck(state: _Clusters, clusters: np.ndarray) -> np.ndarray:
    return np.array([_settle(state, cluster) for cluster in clusters])


@kernel
def _settle(state: _Clusters, cluster: int) -> bool:
    """Find a cluster's nearest candidate, and say whether no other cluster can be nearer.

    A candidate may have merged since it was listed, so each is followed to its present cluster.
    """
    state.nearest[cluster], state.costs[cluster] = cluster, np.inf
    for place in range(_CANDIDATES):
        if state.bounds[cluster, place] > state.costs[cluster]:
            break
        other = state.candidates[cluster, place]
        while state.merged_into[other] != other:
            other = state.merged_into[other]
        state.candidates[cluster, place] = other
        if other != cluster and other != state.nearest[cluster]:
            _offer(state, cluster, other)
    return state.costs[cluster] < state.floors[cluster]


@kernel
def _offer(state: _Clusters, cluster: int, other: int) -> None:
    first, second = state.centroids[cluster], state.centroids[other]
    whole = len(first) - len(first) % 4
    a = b = c = d = 0.0  # four sums, which the processor adds side by side
    for place in range(0, whole, 4):
        a += (first[place] - second[place]) ** 2
        b += (first[place + 1] - second[place + 1]) ** 2
        c += (first[place + 2] - second[place + 2]) ** 2
        d += (first[place + 3] - second[place + 3]) ** 2
    for place in range(whole, len(first)):
        a += (first[place] - second[place]) ** 2
    cost = (a + b + c + d) / (state.inverse_sizes[cluster] + state.inverse_sizes[other])
    if cost < state.costs[cluster] or (
        cost == state.costs[cluster] and other < state.nearest[cluster]
    ):
        state.nearest[cluster], state.costs[cluster] = other, cost


@kernel
def _merge(state: _Clusters, sizes: np.ndarray, kept: np.ndarray, gone: np.ndarray) -> None:
    for pair, cluster in enumerate(kept):
        other = gone[pair]
        sizes[cluster] += sizes[other]
        share = sizes[other] / sizes[cluster]
        first = state.centroids[cluster]
        second = state.centroids[other]
        for column in range(len(first)):
            first[column] += share * (second[column] - first[column])
        state.inverse_sizes[cluster], state.merged_into[other] = 1 / sizes[cluster], cluster


def _as_linkage(kept: np.ndarray, gone: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Sort the merges by height, and number the clusters as scipy does."""
    count, pairs = len(kept) + 1, list(zip(kept.tolist(), gone.tolist(), strict=True))
    reached = [0.0] * count
    # Rounding must not put a merge before the merges that made its parts.
    for merge, (cluster, other) in enumerate(pairs):
        heights[merge] = reached[cluster] = max(heights[merge], reached[cluster], reached[other])
    nodes, sizes, linkage = list(range(count)), [1] * count, np.empty((count - 1, 4))
    for step, merge in enumerate(np.argsort(heights, kind="stable").tolist()):
        cluster, other = pairs[merge]
        sizes[cluster] += sizes[other]
        linkage[step] = *sorted((nodes[cluster], nodes[other])), heights[merge], sizes[cluster]
        nodes[cluster] = count + step
    return linkage
