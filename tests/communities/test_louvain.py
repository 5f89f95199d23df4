import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import block_diag, csr_array

from conceptatlas.communities.louvain import louvain
from conceptatlas.communities.partition import connected_parts, split_first_level
from conceptatlas.communities.settings import HierarchySettings


def as_csr(graph):
    return csr_array(nx.to_scipy_sparse_array(graph, dtype=np.float32))


def communities(graph, **settings):
    labels = split_first_level(as_csr(graph), HierarchySettings(**settings))
    return [set(np.flatnonzero(labels == label).tolist()) for label in np.unique(labels)]


def weighted_geometric(size, seed):
    graph = nx.random_geometric_graph(size, 0.12, seed=seed)
    rng = np.random.default_rng(seed)
    nx.set_edge_attributes(graph, {edge: rng.uniform(0.1, 1) for edge in graph.edges}, "weight")
    return graph


def test_a_ring_of_cliques_is_split_into_its_cliques():
    assert communities(nx.ring_of_cliques(6, 5)) == [
        set(range(at, at + 5)) for at in range(0, 30, 5)
    ]


def test_the_karate_club_reaches_its_known_optimum():
    graph = nx.Graph(nx.karate_club_graph().edges)
    graph = nx.convert_node_labels_to_integers(graph)
    best = max(nx.community.modularity(graph, communities(graph, seed=seed)) for seed in range(20))
    assert best == pytest.approx(0.4198, abs=1e-4)


@pytest.mark.parametrize("resolution", [0.5, 1, 3])
def test_modularity_matches_that_of_networkx(resolution):
    graph = weighted_geometric(500, seed=1)

    def mean_modularity(algorithm):
        options = {"algorithm": algorithm, "resolution": resolution}
        runs = [communities(graph, seed=seed, **options) for seed in range(8)]
        return np.mean([nx.community.modularity(graph, run, resolution=resolution) for run in runs])

    assert mean_modularity("louvain") == pytest.approx(
        mean_modularity("networkx_louvain"), abs=5e-3
    )


@given(st.integers(3, 200), st.integers(0, 2**32 - 1))
def test_communities_are_connected_and_no_merge_of_two_would_help(size, seed):
    graph = weighted_geometric(size, seed)
    found = communities(graph, seed=seed)
    assert all(nx.is_connected(graph.subgraph(members)) for members in found)
    if graph.number_of_edges():
        weights = as_csr(graph).toarray().astype(float)
        labels = louvain(as_csr(graph), np.array([0, size]), np.array([seed]))
        member = (labels[:, None] == np.unique(labels)).astype(float)
        between = member.T @ weights @ member
        gain = between - np.outer(between.sum(0), between.sum(0)) / between.sum()
        assert np.triu(gain, 1).max() < 1e-5


def test_fewer_levels_leave_smaller_communities_nested_in_the_final_ones():
    graph = weighted_geometric(600, seed=2)
    early, final = communities(graph, max_levels=1), communities(graph)
    assert len(early) > len(final)
    assert all(any(small <= large for large in final) for small in early)


def test_a_block_gives_the_same_result_alone_as_in_a_batch():
    first, second = (as_csr(weighted_geometric(size, size)) for size in (90, 150))
    batch = csr_array(block_diag([first, second]))
    together = louvain(batch, np.array([0, 90, 240]), np.array([1, 2]))
    alone = louvain(second, np.array([0, 150]), np.array([2]))
    np.testing.assert_array_equal(together[90:] - 90, alone)


def test_a_community_in_two_pieces_is_split():
    path = as_csr(nx.path_graph(5))
    labels = connected_parts(path.indptr, path.indices, np.array([7, 7, 9, 7, 7]))
    assert labels.tolist() == [0, 0, 2, 3, 3]
