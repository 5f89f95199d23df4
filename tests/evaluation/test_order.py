"""Number order, geographic order, case variants and matching communities."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr

from conceptatlas.embeddings.table import shared_ids
from conceptatlas.evaluation.case_variants import case_variants
from conceptatlas.evaluation.geography import geographic_order, mantel_test
from conceptatlas.evaluation.matching import match_communities
from conceptatlas.evaluation.number_order import number_order
from conceptatlas.evaluation.numerals import all_labels
from samples import brute_force, words
from subjects import NULL, reference, subject


def arc(count):
    """Points in order along a curve, each a little nearer to the one before than the one after."""
    angles = np.linspace(0.5, 1.5, count) ** 1.1
    return np.column_stack([np.cos(angles), np.sin(angles)])


def orders(table, **wanted):
    rows = (row for row in table.to_pylist() if wanted.items() <= row.items())
    return {(row["reading"], row["strictness"]): row for row in rows}


def test_a_perfect_line_scores_one_on_each_side_but_not_literally():
    model = subject([str(number) for number in range(40)], vectors=arc(40))
    found = orders(number_order(model, [(0, 19)], NULL), group="0-19")
    assert [found["each_side", 1][key] for key in ("order", "size", "scored")] == [1, 20, 18]
    assert found["literal", 1]["order"] < 0.1
    assert found["each_side", 1]["shuffled"] == pytest.approx((2 / 19) ** 2, abs=0.01)


def test_number_order_equals_brute_force_with_gaps_and_both_forms():
    values = [value for value in range(1900, 1960) if value % 11]
    noisy = np.hstack([arc(len(values)), np.random.default_rng(0).normal(0, 0.02, (54, 4))])
    tokens = [f"▁{value}" for value in values] + [str(value) for value in values]
    model = subject(tokens, vectors=np.vstack([noisy, noisy[::-1] ** 3]))
    found = orders(number_order(model, [], NULL), group="community", word_start=True)
    nearest = dict(zip(values, np.array(values)[brute_force(noisy, 10)[0]], strict=True))
    middle = [x for x in values if x - 1 in values and x + 1 in values]
    assert len(found) == 6
    for (reading, strictness), row in found.items():
        count = strictness * (2 if reading == "each_side" else 1)
        held = [x in nearest[x - 1][:count] and x in nearest[x + 1][:count] for x in middle]
        assert (row["order"], row["kind"], row["community"]) == (np.mean(held), "year", "0_0")


def test_prices_are_ordered_by_value_and_not_by_spelling():
    model = subject([f"${5 * number**2}" for number in range(1, 15)], vectors=arc(14))
    assert (
        orders(number_order(model, [], NULL), group="all", kind="money")["each_side", 1]["order"]
        == 1
    )


def test_the_mantel_statistic_is_spearmans():
    first, second = (pdist(np.random.default_rng(seed).random((12, 2))) for seed in (0, 1))
    assert mantel_test(first, second, 0)["correlation"] == pytest.approx(
        spearmanr(first, second)[0]
    )
    assert mantel_test(first, first**2, 0)["p_value"] == 1 / 2000


@pytest.mark.parametrize("follows_the_map", [True, False])
def test_tight_countries_are_no_geographic_order_unless_they_follow_the_map(follows_the_map):
    random, tokens = np.random.default_rng(0), words(200)
    longitudes = np.linspace(100, 260, 20)  # across the date line
    positions = {
        f"land {at}": (random.uniform(-5, 5), (east + 180) % 360 - 180)
        for at, east in enumerate(longitudes)
    }
    centres = arc(20) if follows_the_map else random.permutation(arc(20))
    vectors = np.repeat(centres, 10, axis=0) + random.normal(0, 0.01, (200, 2))
    towns = {land: tokens[10 * at : 10 * at + 10] for at, land in enumerate(positions)}
    model = subject(tokens, vectors=vectors)
    labels = all_labels([reference(towns, "places", "country", positions=positions)], model.words)
    rows = {row["distance"]: row for row in geographic_order(model, labels, NULL).to_pylist()}
    assert (rows["east_west"]["correlation"] > 0.95) == follows_the_map
    assert (rows["great_circle"]["q_value"] < 0.05) == follows_the_map
    assert rows["north_south"]["q_value"] > 0.05


def test_case_variants_worked_out_on_paper():
    tokens = ["▁cat", "▁Cat", "▁CAT", "▁dog", "▁Dog", "Cat", "▁eel"]
    model = subject(tokens, [0] * 7, [0, 0, 1, 2, 2, 1, 1])
    whole, split = case_variants(model, NULL).to_pylist()
    assert list(whole.values()) == [50, 2, 5, 1, 1, 1]
    assert (split["together"], split["whole_groups"]) == (0.8, 0.5)
    assert case_variants(subject(words(5)), NULL)["together"].to_pylist() == [None]


def test_communities_match_on_over_half_of_each_sides_shared_tokens():
    first = subject(list("abcdefghxyz"), [0, 0, 0, 0, 1, 1, 2, 2, 1, 1, 1])
    second = subject(list("hgfedcbaq"), [0, 1, 2, 2, 3, 4, 4, 4, 5])
    shared = shared_ids(first.embeddings.tokens, second.embeddings.tokens)
    models = {"a": first.partitions, "b": second.partitions}
    rates, matches = match_communities(models, shared, NULL)
    # abcd meets abc, and ef meets ef. Half of gh is not enough.
    assert [row[3:] for row in zip(*matches.to_pydict().values(), strict=True)] == [
        (2, 2, 2),
        (4, 3, 3),
    ]
    (row,) = rates.to_pylist()
    assert (row["share_a"], row["share_b"], row["shared_tokens"]) == (2 / 3, 2 / 5, 8)
    assert (row["within_a"], row["within_b"]) == (2 / 3, 1)
    assert 0 < row["shuffled_matches"] < 1
