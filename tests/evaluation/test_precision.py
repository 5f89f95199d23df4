import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control, fisher_exact, hypergeom

from conceptatlas.evaluation.settings import NullSettings
from conceptatlas.evaluation.significance import overlap_p_values, q_values
from samples import groups_at, words
from subjects import reference, scored, subject


def test_values_worked_out_on_paper():
    tokens = words(100)
    model = subject(tokens, [0] * 90 + [1] * 10)
    labelled = {"common": tokens[40:99], "rare": [*tokens[:2], *tokens[92:], "absent"]}
    rows = [row for row in scored(model, reference(labelled)).to_pylist() if row["size"] == 10]
    shown = ("label", "rank", "hits", "precision", "recall", "base_rate", "lift_rank")
    assert [[row[key] for key in shown] for row in rows] == [
        ["common", 1, 9, 0.9, 9 / 59, 0.59, None],
        ["rare", 2, 8, 0.8, 0.8, 0.1, 1],
    ]


@given(st.integers(0, 10**6))
def test_every_row_equals_a_count_by_brute_force(seed):
    random = np.random.default_rng(seed)
    tokens, upper = words(60), random.integers(3, size=60)
    model = subject(tokens, upper, upper * 4 + random.integers(4, size=60))
    carriers = {
        label: set(np.flatnonzero(random.random(60) < np.where(upper == at, 0.9, 0.1)).tolist())
        for at, label in enumerate("abcd")
    }
    carriers = {label: ids for label, ids in carriers.items() if ids}
    table = reference({label: [tokens[at] for at in ids] for label, ids in carriers.items()})
    communities = groups_at(model.hierarchy, 50) | groups_at(model.hierarchy, 49)
    expected = {}
    for path, members in communities.items():
        for label, ids in carriers.items():
            hits = len(ids & set(members))
            p_value = hypergeom.sf(hits - 1, 60, len(ids), len(members))
            expected[path, label] = [hits / len(members), hits / len(ids), len(ids) / 60, p_value]
    adjusted = false_discovery_control([row[3] for row in expected.values()], method="by")
    q_of = dict(zip(expected, adjusted, strict=True))

    rows = scored(model, table, settings=NullSettings(shuffles=10)).to_pylist()
    for row in rows:
        key = row["community"], row["label"]
        found = [row[name] for name in ("precision", "recall", "base_rate", "p_value", "q_value")]
        assert found == pytest.approx([*expected[key], q_of[key]])
        precisions = sorted((expected[key[0], label][0] for label in carriers), reverse=True)
        assert precisions[row["rank"] - 1] == row["precision"]
    significant = {(row["community"], row["label"]) for row in rows if row["significant"]}
    assert significant == {key for key, q_value in q_of.items() if q_value < 0.05}


def test_shuffled_is_what_random_communities_score_for_their_own_best_label():
    random, tokens = np.random.default_rng(0), words(400)
    label_of = random.integers(8, size=400)
    table = reference({str(at): np.array(tokens)[label_of == at].tolist() for at in range(8)})
    model = subject(tokens, [0] * 388 + [1] * 12)
    rows = scored(model, table, settings=NullSettings(shuffles=2000)).to_pylist()
    best, second = (row for row in rows if row["size"] == 12)
    draws = [np.bincount(random.choice(label_of, 12, False), minlength=8) for _ in range(4000)]
    by_rank = np.sort(draws)[:, ::-1].mean(axis=0) / 12
    assert [best["shuffled"], second["shuffled"]] == pytest.approx(by_rank[:2], abs=0.01)
    assert best["shuffled"] > 1.8 * best["base_rate"]


@given(st.integers(0, 10**6), st.sampled_from([5, 300, 30_000, 2_000_000]))
def test_p_values_equal_scipys(seed, population):
    random = np.random.default_rng(seed)
    sizes, totals = (population ** random.random((2, 20))).astype(int)
    hits = random.integers(
        np.maximum(0, sizes + totals - population), np.minimum(sizes, totals) + 1
    )
    expected = hypergeom.sf(hits - 1, population, totals, sizes)
    found = overlap_p_values(hits, sizes, totals, population)
    np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-290)


def test_the_p_value_is_fishers_and_unlisted_tests_count():
    (p_value,) = overlap_p_values(np.array([8]), np.array([10]), np.array([12]), 100)
    assert p_value == pytest.approx(fisher_exact([[8, 2], [4, 86]], "greater").pvalue)
    expected = false_discovery_control([1e-5, 0.003, *[1] * 48], method="by")[:2]
    assert q_values(np.array([1e-5, 0.003]), 50) == pytest.approx(expected)


def test_a_reference_that_matches_no_token_gives_an_empty_table():
    table = scored(subject(words(9)), reference({"fruit": ["apple"]}))
    assert table.num_rows == 0
    assert {"reference", "precision", "shuffled", "q_value"} < set(table.column_names)
