"""Two coordinates for each token, from the neighbours that the hierarchy has already found.

This is UMAP's descent (McInnes, Healy and Melville, 2018) with a = b = 1, which needs no powers.
umap-learn compiles for longer in every job than this takes, and its result depends on the threads.
"""

import numpy as np

from conceptatlas.communities.fuzzy import fuzzy_graph
from conceptatlas.core.parallel import kernel
from conceptatlas.core.row_blocks import row_blocks
from conceptatlas.search.neighbours import Neighbours
from conceptatlas.search.ranking import directions

NEIGHBOURS, EPOCHS = 14, 300
# UMAP's default, 1, leaves most of a vocabulary in one blot.
REPULSION = 8
_PUSHES_PER_PULL = 5
_LONGEST_STEP = 4.0
_SAMPLE_ROWS = 4096


def lay_out(vectors: np.ndarray, rows: np.ndarray, neighbours: Neighbours) -> np.ndarray:
    """Return a point in the unit square for each of ``rows``, whose ``neighbours`` are given."""
    nearest = Neighbours(*(np.ascontiguousarray(part[:, :NEIGHBOURS]) for part in neighbours))
    edges = fuzzy_graph(nearest).tocoo()
    start = principal_plane(vectors, rows)
    # Equal rows would otherwise never part.
    start += np.random.default_rng(0).normal(0, 1e-3, start.shape)
    points = (10 * _in_unit_square(start)).astype(np.float32)
    if edges.nnz:
        ends = np.column_stack([edges.row, edges.col]).astype(np.uint32)
        _descend(points, ends, edges.data / edges.data.max(), EPOCHS)
    return _in_unit_square(_with_islands_near(points))


def principal_plane(vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Project the rows' directions on the two axes along which a sample of them varies most."""
    sample = directions(vectors[rows[:: max(1, len(rows) // _SAMPLE_ROWS)]])
    sample -= sample.mean(axis=0)
    axes = np.random.default_rng(0).normal(size=(vectors.shape[1], 2))
    for _ in range(30):
        axes = np.linalg.qr(sample.T @ (sample @ axes)).Q
    return np.vstack([directions(block) @ axes for _, block in row_blocks(vectors, rows)])


def _with_islands_near(points: np.ndarray) -> np.ndarray:
    """Shorten the way to far groups, which means nothing and would shrink all the rest."""
    centred = points - np.median(points, axis=0)
    radii = np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9
    shore = np.quantile(radii, 0.9)
    beyond = np.log1p(4 * np.maximum(radii / shore - 1, 0)) / 4
    return centred / radii * (np.minimum(radii, shore) + shore * beyond)


def _in_unit_square(points: np.ndarray) -> np.ndarray:
    low, high = points.min(axis=0), points.max(axis=0)
    return (points - (low + high) / 2) / max((high - low).max(), 1e-9) + 0.5


@kernel
def _descend(points: np.ndarray, ends: np.ndarray, weights: np.ndarray, epochs: int) -> None:
    """Pull an edge's ends together as often as its weight says, and push random points away."""
    state, size = np.uint64(1), np.uint64(len(points))
    for epoch in range(epochs):
        rate = 1 - epoch / epochs
        for edge in range(len(ends)):
            if int((epoch + 1) * weights[edge]) == int(epoch * weights[edge]):
                continue
            head, tail = ends[edge]
            x, y = points[head]
            dx, dy = x - points[tail, 0], y - points[tail, 1]
            pull = 2 * rate / (1 + dx * dx + dy * dy)
            points[tail, 0] += pull * dx
            points[tail, 1] += pull * dy
            move_x, move_y = -pull * dx, -pull * dy
            for _ in range(_PUSHES_PER_PULL):
                state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                other = ((state >> np.uint64(32)) * size) >> np.uint64(32)
                dx, dy = x - points[other, 0], y - points[other, 1]
                squared = dx * dx + dy * dy
                push = 2 * REPULSION / ((0.001 + squared) * (1 + squared))
                move_x += rate * min(max(push * dx, -_LONGEST_STEP), _LONGEST_STEP)
                move_y += rate * min(max(push * dy, -_LONGEST_STEP), _LONGEST_STEP)
            points[head, 0], points[head, 1] = x + move_x, y + move_y
