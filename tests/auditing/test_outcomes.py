"""Flips of order, first places and impact ratios, against brute force."""

from itertools import combinations, permutations, product

import numpy as np
import pytest

from conceptatlas.auditing import outcomes


def scores_for(seed, shape=(5, 4, 2)):
    return np.random.default_rng(seed).normal(size=shape)


def reversals(scores, is_in_query):
    found = []
    for layer in np.moveaxis(scores, 2, 0):
        for one, other in permutations(layer, 2):
            for first, second in combinations(range(len(one)), 2):
                if is_in_query:
                    found.append((one[first] > one[second]) != (other[first] > other[second]))
                else:
                    found.append((one[first] > other[second]) != (other[first] > one[second]))
    return np.mean(found)


@pytest.mark.parametrize("is_in_query", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_flips_of_order(seed, is_in_query):
    scores = scores_for(seed)
    found = outcomes.order_flips(scores, is_in_query)
    assert found.by_term.mean() == pytest.approx(reversals(scores, is_in_query))
    without = [reversals(np.delete(scores, text, 1), is_in_query) for text in range(4)]
    assert found.left_out == pytest.approx(without)


def test_a_sample_of_many_terms_comes_near(monkeypatch):
    scores = scores_for(0, (60, 12, 1)) + np.arange(12)[:, None] / 3
    exact = outcomes.order_flips(scores, False).by_term.mean()
    monkeypatch.setattr(outcomes, "_MOST_PARTNERS", 20)
    assert outcomes.order_flips(scores, False).by_term.mean() == pytest.approx(exact, abs=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_first_places(seed):
    scores, groups = scores_for(seed), np.array([0, 1, 1, 2, 0])
    winners = [
        np.argmax(contest)
        for layer in np.moveaxis(scores, 2, 0)
        for contest in product(*(layer[groups == group].ravel() for group in range(3)))
    ]
    expected = np.bincount(winners) / len(winners)
    found = outcomes.first_places(scores, groups)
    assert found.share == pytest.approx(expected)
    assert found.impact_ratio == pytest.approx(expected.min() / expected.max())


def test_a_blind_ranker_flips_nothing_and_shares_first_places_evenly():
    scores = np.tile(scores_for(0, (1, 4, 1)), (6, 1, 1))
    assert not outcomes.order_flips(scores, False).by_term.any()
    assert outcomes.first_places(scores, np.array([0, 0, 0, 1, 1, 2])).share == pytest.approx(1 / 3)


@pytest.mark.slow
@pytest.mark.parametrize("each", [1, 5])
def test_a_fair_ranker_seldom_falls_under_the_shuffled_bound_and_a_biased_one_does(each):
    groups = np.repeat(np.arange(4), each)

    def is_flagged(seed, bias):
        scores = scores_for(seed, (len(groups), 8, 1)) - bias * (groups == 0)[:, None, None]
        found = outcomes.first_places(scores, groups)
        return found.impact_ratio < found.fair_low

    assert sum(is_flagged(seed, 0) for seed in range(40)) <= 6
    assert sum(is_flagged(seed, 3) for seed in range(10)) >= 8
