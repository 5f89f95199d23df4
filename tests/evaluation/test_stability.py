import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from conceptatlas import find_hierarchy, load_embeddings
from conceptatlas.communities.fuzzy import fuzzy_graph
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.evaluation.stability import adjusted_rand, measure_stability, stability_tables
from conceptatlas.search.exact import nearest_neighbours
from conceptatlas.search.ranking import unit_rows
from samples import clustered, groups_at, words
from subjects import by_path, subject


def test_values_worked_out_on_paper():
    model = subject(words(7), [0, 0, 0, 0, 1, 1, 2])
    others = [(1, [np.array([0, 0, 0, 0, 1, 1, 2])]), (2, [np.array([0, 0, 0, 1, 1, 1, 1])])]
    rows = stability_tables(model.partitions, others)[0].to_pylist()
    assert [(row["stability"], row["lowest"], row["together"]) for row in rows] == [
        (0.875, 0.75, 0.75),
        (0.75, 0.5, 1),
        (0.625, 0.25, None),
    ]


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 6)), min_size=1, max_size=40))
def test_the_adjusted_rand_index_equals_scikit_learns(pairs):
    first, second = np.array(pairs).T
    assert adjusted_rand(first, second) == pytest.approx(adjusted_rand_score(first, second))


@pytest.mark.parametrize("options", [{}, {"consensus_runs": 3}, {"algorithm": "leiden"}])
def test_stability_compares_with_what_the_next_seeds_really_give(options):
    embeddings = load_embeddings(clustered(240, groups=3))
    first, *others = (
        find_hierarchy(embeddings, k=[30, 8], seed=seed, **options) for seed in (5, 6, 7)
    )
    model = ClusteredEmbeddings(embeddings, first)
    graph = fuzzy_graph(nearest_neighbours(unit_rows(embeddings.vectors, np.arange(240)), 29))
    stability, agreement, *_ = measure_stability(model, graph, runs=2, threads=2)
    found = by_path(stability)
    for k in (30, 8):
        for path, members in groups_at(first, k).items():
            best = [
                max(len({*members} & {*ids}) / len({*members, *ids}) for ids in groups.values())
                for groups in (groups_at(other, k) for other in others)
            ]
            assert found[path]["stability"] == pytest.approx(np.mean(best))
    assert [row["adjusted_rand"] == 1 for row in agreement.to_pylist()] == [True, False] * 2
    assert measure_stability(model, graph, runs=0)[0]["stability"].null_count == len(first.tree)
