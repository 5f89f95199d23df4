"""UMAP's fuzzy weights on a neighbour graph (McInnes, Healy and Melville, 2018)."""

from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from conceptatlas.core.parallel import blocks, kernel, map_threads
from conceptatlas.io.files import written_whole
from conceptatlas.search.neighbours import Neighbours

# umap-learn keeps sigma at or above this share of a row's mean distance.
_MIN_SIGMA_SHARE = 1e-3
_SUM_TOLERANCE = 1e-7
_MAX_STEPS = 100


def fuzzy_graph(neighbours: Neighbours, *, threads: int = 1) -> csr_array:
    """Return the symmetric weighted graph. A row's k is its number of neighbours, plus itself."""
    indices, distances = neighbours
    size = len(indices)
    weights = np.zeros(indices.shape, np.float32)
    map_threads(lambda rows: _weigh(distances[rows], weights[rows]), blocks(size, 4096), threads)
    present = weights > 0
    starts = np.zeros(size + 1, np.int32 if indices.size < 2**30 else np.int64)
    np.cumsum(present.sum(axis=1), out=starts[1:])
    outgoing = csr_array((weights[present], indices[present], starts), shape=(size, size))
    # Transposing sorts each row, so doing it twice gives both directions in canonical order.
    incoming = outgoing.T.tocsr()
    outgoing = incoming.T.tocsr()
    return outgoing + incoming - outgoing * incoming


@kernel
def _weigh(distances: np.ndarray, weights: np.ndarray) -> None:
    excess = np.empty(distances.shape[1])
    for row in range(len(distances)):
        count, total, rho = 0, 0.0, 0.0
        while count < distances.shape[1] and np.isfinite(distances[row, count]):
            total += distances[row, count]
            if rho == 0:
                rho = np.float64(distances[row, count])
            excess[count] = distances[row, count] - rho
            count += 1
        if rho == 0:
            weights[row, :count] = 1
            continue
        steepest = (count + 1) / (_MIN_SIGMA_SHARE * total)
        rate = _decay_rate(excess[:count], np.log2(count + 1), steepest)
        for slot in range(count):
            weights[row, slot] = np.exp(-rate * excess[slot])


@kernel
def _decay_rate(excess: np.ndarray, target: float, steepest: float) -> float:
    """Return 1 / sigma, at most ``steepest``, at which the weights sum to ``target``.

    The logarithm of the sum is convex and falls with the rate, so Newton's steps from zero never
    overshoot. They need a quarter of the passes that bisection does.
    """
    rate = 0.0
    for _ in range(_MAX_STEPS):
        total, slope = 0.0, 0.0
        for gap in excess:
            weight = np.exp(-rate * gap) if rate > 0 else 1.0
            total += weight
            slope += weight * gap
        if total - target < _SUM_TOLERANCE:
            break
        if slope == 0:
            return steepest
        rate += np.log(total / target) * total / slope
        if rate >= steepest:
            return steepest
    return rate


def save_graph(graph: sparse.csr_array, path: Path) -> None:
    with written_whole(path) as stream:
        sparse.save_npz(stream, graph, compressed=False)


def load_graph(path: Path) -> sparse.csr_array:
    return sparse.csr_array(sparse.load_npz(path))
