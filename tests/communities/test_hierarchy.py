import hashlib
import random
import struct
import sys
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from conceptatlas import ConceptAtlasError, find_hierarchy
from conceptatlas.communities.fuzzy import fuzzy_graph
from conceptatlas.communities.partition import split_blocks
from conceptatlas.communities.settings import AlgorithmName, HierarchySettings
from conceptatlas.search.neighbours import Neighbours
from samples import brute_force, clustered, groups_at


@pytest.mark.parametrize("algorithm", get_args(AlgorithmName))
def test_every_algorithm_keeps_planted_groups_apart_and_repeats_itself(algorithm):
    vectors = clustered(120, groups=4, spread=0.1)
    options = {"k": [25, 5], "algorithm": algorithm, "seed": 3}
    if algorithm == "cpm":
        options["resolution"] = 0.05
    state = random.getstate()
    hierarchy = find_hierarchy(vectors, **options)
    assert random.getstate() == state
    top = groups_at(hierarchy, 25).values()
    assert all(len({member % 4 for member in members}) == 1 for members in top)
    assert 4 <= len(top) <= 24
    random.seed(99)
    assert find_hierarchy(vectors, **options).communities.equals(hierarchy.communities)


def test_planted_groups_are_found_exactly():
    top = groups_at(find_hierarchy(clustered(600, spread=0.2), k=100), 100)
    assert top == {f"0_{group}": list(range(group, 600, 6)) for group in range(6)}


def test_threads_backends_and_batch_sizes_change_nothing_but_the_seed_does(monkeypatch):
    vectors = clustered(5000, 24, groups=3, spread=1.0)
    expected = find_hierarchy(vectors, threads=1, backend="cpu").communities
    for options in (
        {"threads": 2},
        {"threads": 7},
        {"backend": "faiss_cpu"},
        {"backend": "torch_cpu"},
    ):
        assert find_hierarchy(vectors, **options).communities.equals(expected)
    monkeypatch.setattr("conceptatlas.communities.levels._ROWS_PER_BATCH", 37)
    assert find_hierarchy(vectors, threads=3).communities.equals(expected)
    assert not find_hierarchy(vectors, seed=1).communities.equals(expected)


def test_batched_levels_equal_splitting_each_community_on_its_own():
    vectors, settings = clustered(900, groups=2, spread=1.0), HierarchySettings(k=(40, 20, 6))
    hierarchy = find_hierarchy(vectors, k=settings.k)
    for upper, k in ((40, 20), (20, 6)):
        expected = []
        for members in map(np.array, groups_at(hierarchy, upper).values()):
            labels = np.zeros(len(members))
            if len(members) >= 3:
                indices, distances = brute_force(vectors[members], min(k, len(members)) - 1)
                graph = fuzzy_graph(Neighbours(indices.astype("i4"), distances.astype("f4")))
                labels = split_blocks(graph, np.array([0, len(members)]), members[:1], k, settings)
            expected += [members[labels == label].tolist() for label in np.unique(labels)]
        assert sorted(groups_at(hierarchy, k).values()) == sorted(expected)


@given(st.integers(1, 400), st.sampled_from([0, 0.1, 1.0]), st.integers(0, 50))
def test_the_tables_describe_one_nested_tree(size, spread, seed):
    vectors = np.vstack([np.zeros((2, 8)), clustered(size, 8, seed=seed, spread=spread)])
    hierarchy = find_hierarchy(vectors, k=[30, 8, 3], seed=seed)
    above = {"0": list(range(2, size + 2))}  # the two zero rows are set aside
    for k in (30, 8, 3):
        groups = groups_at(hierarchy, k)
        rows = [row for row in hierarchy.tree.to_pylist() if row["k"] == k]
        assert sorted(row["community"] for row in rows) == sorted(groups)
        for parent, members in above.items():
            children = [groups[row["community"]] for row in rows if row["parent"] == parent]
            assert children == [groups[f"{parent}_{at}"] for at in range(len(children))]
            assert children == sorted(children, key=lambda ids: (-len(ids), ids[0]))
            assert sorted(member for child in children for member in child) == members
            assert len(members) >= 3 or len(children) == 1
        for row in rows:
            ids = groups[row["community"]]
            digest = hashlib.sha256(struct.pack(f"<{len(ids)}q", *ids)).hexdigest()
            assert (row["size"], row["members_hash"]) == (len(ids), digest[:16])
        above = groups


def test_a_missing_algorithm_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "cdlib", None)
    with pytest.raises(ConceptAtlasError, match="'algorithms' extra"):
        find_hierarchy(clustered(30), algorithm="leiden")
