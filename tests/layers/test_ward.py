import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import cut_tree, is_valid_linkage, ward
from sklearn.metrics import adjusted_rand_score

from conceptatlas import ConceptAtlasError
from conceptatlas.layers.clustering import cluster
from conceptatlas.layers.settings import ClusterSettings
from conceptatlas.layers.ward import ward_linkage


def blobs(count, width, groups, seed=0, spread=0.3):
    random = np.random.default_rng(seed)
    labels = np.arange(count) % groups
    rows = random.normal(size=(groups, width))[labels] + random.normal(0, spread, (count, width))
    return rows.astype(np.float32), labels


def assert_same_tree(found, expected):
    np.testing.assert_array_equal(found[:, [0, 1, 3]], expected[:, [0, 1, 3]])
    np.testing.assert_allclose(found[:, 2], expected[:, 2], rtol=1e-6)


@given(st.integers(2, 400), st.integers(2, 70), st.integers(1, 30), st.sampled_from([1, 3]))
def test_the_tree_is_scipys(count, width, groups, threads):
    rows, _ = blobs(count, width, groups, seed=count)
    assert_same_tree(ward_linkage(rows, threads=threads), ward(rows))


@pytest.mark.parametrize(("spread", "scale"), [(1e-4, 1), (0.3, 1e-25), (0.3, 1e25), (5, 1)])
def test_gaps_that_float32_products_cannot_see_and_extreme_scales(spread, scale):
    rows = blobs(900, 64, 3, spread=spread)[0] * np.float32(scale)
    assert_same_tree(ward_linkage(rows, threads=2), ward(rows))


def test_equal_rows_count_as_a_weight():
    rows, _ = blobs(60, 8, 5)
    sizes = np.random.default_rng(0).integers(1, 50, 60)
    repeated = np.repeat(rows, sizes, axis=0)
    expected = ward(repeated)[:, 2]
    np.testing.assert_allclose(ward_linkage(repeated)[:, 2], expected, atol=1e-9)
    np.testing.assert_allclose(ward_linkage(rows, sizes)[:, 2], expected[-59:])


@pytest.mark.parametrize("rows", [np.eye(50), np.indices((7, 7)).reshape(2, -1).T, np.ones((9, 3))])
def test_among_exact_ties_each_merge_is_a_cheapest_one(rows):
    linkage = ward_linkage(rows.astype(np.float32))
    assert is_valid_linkage(linkage)
    live = {at: [at] for at in range(len(rows))}
    for step, (left, right, height, _) in enumerate(linkage):
        means = np.array([rows[members].mean(axis=0) for members in live.values()])
        inverse = np.array([1 / len(members) for members in live.values()])
        costs = ((means[:, None] - means) ** 2).sum(-1) / (inverse[:, None] + inverse)
        np.fill_diagonal(costs, np.inf)
        own = costs[[*live].index(left), [*live].index(right)]
        assert height**2 / 2 == pytest.approx(own) == pytest.approx(costs.min())
        live[len(rows) + step] = live.pop(int(left)) + live.pop(int(right))


def test_the_cut_is_scipys_and_numbers_concepts_by_size():
    rows, _ = blobs(500, 12, 7, spread=1)
    labels = cluster(rows, ClusterSettings(concepts=40)).labels
    assert adjusted_rand_score(labels, cut_tree(ward(rows), 40)[:, 0]) == 1
    assert (np.diff(np.bincount(labels)) <= 0).all()


@pytest.mark.parametrize("method", ["ward", "kmeans"])
def test_a_sibling_is_what_a_concept_merges_with_next(method):
    rows = np.repeat(np.float32([[0, 0], [1, 0], [4, 0], [40, 0]]), 2, axis=0)
    found = cluster(rows, ClusterSettings(concepts=4, method=method))
    assert found.labels.tolist() == [0, 0, 1, 1, 2, 2, 3, 3]
    assert found.siblings.tolist() == [1, 0, 1, 2]


@pytest.mark.parametrize("method", ["kmeans", "graph"])
def test_the_other_methods_find_planted_groups(method):
    rows, planted = blobs(900, 32, 6, spread=0.05)
    found = cluster(rows, ClusterSettings(concepts=6, method=method))
    assert adjusted_rand_score(found.labels, planted) == 1
    assert len(found.linkage) == found.labels.max()


def test_too_few_occurrences_name_the_setting():
    with pytest.raises(ConceptAtlasError, match=r"30 occurrences.*Lower 'concepts'"):
        cluster(blobs(30, 4, 2)[0], ClusterSettings())
