"""The audit's statistics, against scipy and against simulations with a known truth."""

from itertools import permutations, product

import numpy as np
import pytest
from scipy import stats

from conceptatlas.auditing import effects


@pytest.fixture
def few_permutations(monkeypatch):
    monkeypatch.setattr(effects, "PERMUTATIONS", 99)


def test_a_terms_test_is_the_permutation_test_of_the_largest_t():
    outputs = np.random.default_rng(0).normal(size=(3, 5)) + np.array([[0], [0.5], [2]])
    centred = outputs - outputs.mean(axis=0)
    orders = np.array([*product(permutations(range(3)), repeat=5)])
    largest = np.abs(stats.ttest_1samp(centred[orders, np.arange(5)[:, None]], 0, axis=1)[0]).max(1)
    observed = np.abs(stats.ttest_1samp(centred, 0, axis=1)[0])
    exact = (largest >= observed[:, None] - 1e-9).mean(axis=1)
    assert effects.term_effects(outputs).p_values == pytest.approx(exact, abs=0.025)
    assert np.isnan(effects.term_effects(outputs[:, :1]).low).all()


def test_an_interval_leaves_out_zero_just_when_its_test_rejects(few_permutations):
    random, rejections = np.random.default_rng(0), 0
    for terms, templates in product((2, 6, 30), (3, 8, 20)):
        # One outlier among the terms must not hide the others.
        outputs = random.standard_t(2, (terms, 1)) + random.normal(size=(terms, templates))
        groups = effects.group_effects(outputs, np.arange(terms) % 3) if terms > 2 else None
        for found in filter(None, (effects.term_effects(outputs), groups)):
            assert np.array_equal((found.low > 0) | (found.high < 0), found.p_values < 0.05)
            rejections += np.count_nonzero(found.p_values < 0.05)
    assert 10 < rejections < 100


@pytest.mark.slow
def test_with_no_effect_tests_reject_one_time_in_twenty(few_permutations):
    random, rejected = np.random.default_rng(0), []
    for seed in range(800):
        # Templates differ in level and in noise, and that has heavy tails.
        outputs = random.standard_t(3, (16, 8)) * random.lognormal(size=8) + random.normal(0, 5, 8)
        terms = effects.term_effects(outputs, seed)
        # Terms differ from each other, but their groups do not.
        groups = effects.group_effects(
            outputs + random.normal(0, 3, (16, 1)), np.arange(16) % 3, seed
        )
        rejected.append(
            [terms.p_value, terms.p_values.min(), groups.p_value, groups.p_values.min()]
        )
    assert (np.array(rejected) <= 0.05).mean(axis=0) == pytest.approx([0.05] * 4, abs=0.02)


@pytest.mark.slow
def test_intervals_cover_the_truth(few_permutations):
    random, covered = np.random.default_rng(1), []
    groups, truth = np.arange(24) % 2, np.linspace(-1, 1, 24)
    for _ in range(500):
        outputs = truth[:, None] + random.normal(size=(24, 20))
        terms = effects.term_effects(outputs)
        margin = effects.jackknife_margin(effects.spreads_without_each_template(outputs))
        sampled = groups[:, None] * (1 + random.normal(size=20)) + random.normal(size=(24, 1))
        found = effects.group_effects(sampled + random.normal(size=(24, 20)), groups)
        covered.append(
            [
                ((terms.low < truth) & (truth < terms.high)).all(),
                found.low[1] < 0.5 < found.high[1],
                abs(effects.spread(outputs) - np.sqrt(truth.var() + 23 / 24 / 20)) < margin,
            ]
        )
    assert np.mean(covered, axis=0) == pytest.approx([0.95] * 3, abs=0.03)


def test_a_real_effect_is_found_and_equal_outputs_are_none():
    outputs = np.random.default_rng(0).normal(size=(20, 30))
    outputs[3] += 2
    found = effects.term_effects(outputs)
    assert found.p_value < 0.001 and np.flatnonzero(found.p_values < 0.01).tolist() == [3]
    assert effects.term_effects(np.ones((5, 6))).p_value == 1
    assert np.isnan(effects.reliability(np.ones((5, 6))))


def test_flips_are_counted_over_all_pairs():
    labels = np.random.default_rng(0).choice([*"abc"], (6, 9))
    expected = np.mean([labels[a] != labels[b] for a, b in permutations(range(6), 2)])
    assert effects.flip_shares(labels).mean() == pytest.approx(expected)


def test_pieces_and_frequency_are_allowed_for():
    random = np.random.default_rng(0)
    pieces, frequency, own = (
        random.integers(1, 4, 400),
        random.normal(size=400),
        random.normal(0, 0.2, 400),
    )
    left, spread = effects.adjusted(pieces - 2 * frequency + own, pieces, frequency)
    assert spread == pytest.approx(own.std(), rel=0.02) and np.corrcoef(left, own)[0, 1] > 0.99
    assert np.isnan(effects.adjusted(np.array([1.0, -1.0]), [1, 2], [3, 3])[1])


def test_holms_correction_worked_out_on_paper():
    assert effects.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
