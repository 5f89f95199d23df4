import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_rand_score

from conceptatlas import find_hierarchy
from conceptatlas.communities.consensus import _descriptions, _merge, consensus_levels
from samples import clustered


def labels(hierarchy, k):
    return hierarchy.communities.filter(hierarchy.communities["k"].to_numpy() == k)["community"]


def test_runs_that_agree_are_returned_as_they_are():
    levels = [np.array([0, 0, 0, 0, 4, 4, 4]), np.array([0, 1, 0, 1, 4, 4, 4])]
    np.testing.assert_array_equal(consensus_levels([levels] * 3), levels)


def test_the_truth_is_recovered_from_runs_that_each_get_a_third_wrong():
    random, truth = np.random.default_rng(0), np.arange(300) % 5
    runs = [
        [np.where(random.random(300) < 0.33, random.integers(5, size=300), truth)]
        for _ in range(25)
    ]
    np.testing.assert_array_equal(consensus_levels(runs)[0], truth)


def test_merging_is_scipys_ward():
    random, truth = np.random.default_rng(1), np.arange(40) % 8
    noise = random.integers(3, size=(400, 40))
    runs = [
        np.where(random.random(40) < 0.4, row, random.integers(3, size=8)[truth]) for row in noise
    ]
    described = _descriptions(runs)
    for count in (3, 8):
        expected = fcluster(linkage(described.toarray(), "ward"), count, "maxclust")
        assert adjusted_rand_score(_merge(described, np.arange(40), count), expected) == 1


@given(st.integers(0, 10**6), st.integers(1, 60), st.integers(2, 6))
def test_levels_nest_and_are_labelled_by_their_first_rows(seed, size, count):
    random = np.random.default_rng(seed)
    uppers = random.integers(3, size=(count, size))
    runs = [[upper, upper * 3 + random.integers(3, size=size)] for upper in uppers]
    upper, lower = consensus_levels(runs)
    np.testing.assert_array_equal(upper[lower], upper)
    for level in (upper, lower):
        np.testing.assert_array_equal(np.unique(level), np.unique(level, return_index=True)[1])


def test_independent_seeds_agree_more_with_as_many_communities():
    vectors = clustered(900, width=8, groups=12, spread=0.9)
    plain, agreed = (
        [find_hierarchy(vectors, k=[30, 12], seed=seed, consensus_runs=runs) for seed in (0, 1)]
        for runs in (None, 40)
    )
    before, after = (
        adjusted_rand_score(*(labels(one, 12).to_numpy() for one in pair))
        for pair in (plain, agreed)
    )
    assert before + 0.1 < after < 1
    assert len(agreed[0].tree) == pytest.approx(len(plain[0].tree), rel=0.2)
    again = find_hierarchy(vectors, k=[30, 12], consensus_runs=40, threads=1)
    assert again.communities.equals(agreed[0].communities)
