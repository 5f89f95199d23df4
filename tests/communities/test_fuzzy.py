from unittest.mock import patch

import numpy as np
import pytest

from conceptatlas.communities.fuzzy import fuzzy_graph
from conceptatlas.search.exact import nearest_neighbours
from conceptatlas.search.neighbours import Neighbours
from conceptatlas.search.ranking import unit_rows
from samples import clustered


def umap_graph(vectors, neighbours):
    """umap-learn lists each point as its own first neighbour."""
    # As plain Python. In a fresh environment, its first import would compile for over a minute.
    with patch("numba.core.config.DISABLE_JIT", True):
        from umap.umap_ import fuzzy_simplicial_set

    size, others = neighbours.indices.shape
    indices = np.column_stack([np.arange(size), neighbours.indices])
    distances = np.column_stack([np.zeros(size, np.float32), neighbours.distances])
    return fuzzy_simplicial_set(
        vectors, others + 1, None, "cosine", knn_indices=indices, knn_dists=distances
    )[0]


@pytest.mark.parametrize("k", [2, 3, 4, 6, 25, 100])
@pytest.mark.parametrize("copies", [0, 1, 3, 30])
def test_weights_equal_those_of_umap_learn(k, copies):
    vectors = clustered(300)
    vectors = np.vstack([vectors, *[vectors[:5]] * copies])
    neighbours = nearest_neighbours(unit_rows(vectors, np.arange(len(vectors))), k - 1)
    graph = fuzzy_graph(neighbours, threads=2)
    # umap-learn stops its bisection within 1e-5, in each of the two directions.
    np.testing.assert_allclose(
        graph.toarray(), umap_graph(vectors, neighbours).toarray(), atol=3e-5
    )
    assert (graph != graph.T).nnz == 0
    assert graph.data.min() > 0


def test_a_row_with_fewer_neighbours_uses_its_own_k():
    rows = unit_rows(clustered(5), np.arange(5))
    padded, tight = nearest_neighbours(rows, 24), nearest_neighbours(rows, 4)
    np.testing.assert_array_equal(fuzzy_graph(padded).toarray(), fuzzy_graph(tight).toarray())


def test_three_points_worked_out_by_hand():
    indices = np.array([[1, 2], [0, 2], [1, 0]], np.int32)
    distances = np.array([[0.1, 0.5], [0.1, 0.3], [0.3, 0.5]], np.float32)
    far = np.log2(3) - 1  # the nearest weighs 1, and a row sums to log2(k)
    joined = 2 * far - far * far
    expected = [[0, 1, joined], [1, 0, 1], [joined, 1, 0]]
    np.testing.assert_allclose(
        fuzzy_graph(Neighbours(indices, distances)).toarray(), expected, 1e-6
    )
