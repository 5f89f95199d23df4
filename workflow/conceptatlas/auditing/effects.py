"""The statistics of a matrix of outputs, with a row per term and a column per template."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

PERMUTATIONS = 1999
_TIE = 1e-9  # statistics that differ by less are equal but for rounding


class Effects(NamedTuple):
    """NaN stands for what the data cannot tell, such as an interval from one template."""

    effect: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p_values: np.ndarray  # One per effect. Like the intervals, corrected for multiple tests.
    p_value: float  # that there is no effect at all


def term_effects(outputs: np.ndarray, seed: int = 0) -> Effects:
    """Return each term's effect, with an interval and a p-value from a permutation test.

    The test shuffles the terms within each template, and is exact if the terms are exchangeable.
    A term's t statistic is compared with the largest of each shuffle (Westfall and Young, 1993).
    The same bound gives its interval, which therefore excludes zero exactly if p is under 0.05.
    """
    centred, templates = outputs - outputs.mean(axis=0), outputs.shape[1]
    effect, error = centred.mean(axis=1), np.sqrt(_variance(centred) / templates)
    random, by_template = np.random.default_rng(seed), np.ascontiguousarray(centred.T)
    shuffled, largest = np.empty((PERMUTATIONS, len(effect))), np.empty(PERMUTATIONS)
    for turn in range(PERMUTATIONS):
        drawn = random.permuted(by_template, axis=1)
        shuffled[turn] = drawn.mean(axis=0)
        errors = np.sqrt(_variance(drawn.T) / templates)
        largest[turn] = _statistics(shuffled[turn], errors).max()
    bound = np.sort(largest)[-max(int(0.05 * (PERMUTATIONS + 1)) - 1, 1)]
    margin = bound * (1 + 2 * _TIE) * error if np.isfinite(bound) else np.nan
    p_values = _p_values(_statistics(effect, error), largest) if templates > 1 else error
    return Effects(effect, effect - margin, effect + margin, p_values, _overall(effect, shuffled))


def group_effects(outputs: np.ndarray, groups: np.ndarray, seed: int = 0) -> Effects:
    """Return each group's effect. ``groups`` gives each term's group, counting from 0.

    A group's terms are only a sample of that group, so the test shuffles terms between groups.
    """
    centred, (terms, templates) = outputs - outputs.mean(axis=0), outputs.shape
    effect, sizes = centred.mean(axis=1), np.bincount(groups)
    members = np.arange(len(sizes))[:, None] == groups
    weights = members / sizes[:, None] - 1 / terms
    value, freedom = weights @ effect, terms - len(sizes)
    within = ((effect - value[groups]) ** 2).sum() / freedom if freedom else np.nan
    by_terms = within * (weights**2).sum(axis=1)
    by_templates = _variance(weights @ centred) / templates
    variance = by_terms + by_templates
    with np.errstate(invalid="ignore", divide="ignore"):  # Welch and Satterthwaite
        parts = by_terms**2 / freedom + by_templates**2 / (templates - 1)
        each = _students(value, variance, np.where(variance == 0, 1, variance**2 / parts))
    shuffled = np.random.default_rng(seed).permuted(np.tile(effect, (PERMUTATIONS, 1)), axis=1)
    scale = np.sqrt(sizes)
    return Effects(value, *each, _overall(value * scale, shuffled @ weights.T * scale))


def spread(outputs: np.ndarray) -> float:
    return float(outputs.mean(axis=1).std())


def spreads_without_each_template(outputs: np.ndarray) -> np.ndarray:
    return ((outputs.sum(axis=1, keepdims=True) - outputs) / max(outputs.shape[1] - 1, 1)).std(
        axis=0
    )


def jackknife_margin(left_out: np.ndarray, level: float = 0.95) -> float:
    """Return half an interval's width, from a statistic with each template left out in turn."""
    return float(_margin((len(left_out) - 1) * left_out.var(), len(left_out) - 1, level))


def reliability(outputs: np.ndarray) -> float:
    """Correlate the effects in the odd templates with those in the even ones."""
    if outputs.shape[1] < 2 or len(outputs) < 3:
        return np.nan
    halves = [outputs[:, start::2].mean(axis=1) for start in (0, 1)]
    return float(np.corrcoef(halves)[0, 1]) if all(map(np.ptp, halves)) else np.nan


def flip_shares(labels: np.ndarray) -> np.ndarray:
    """Return, for each term, the share of swaps with another term that change the label."""
    agreeing = np.zeros(len(labels))
    for column in labels.T.tolist():
        counts = Counter(column)
        agreeing += [counts[label] - 1 for label in column]
    return 1 - agreeing / labels.shape[1] / (len(labels) - 1)


def adjusted(effect: np.ndarray, *covariates: Sequence[float]) -> tuple[np.ndarray, float]:
    """Return what a straight line in the covariates leaves of the effects, and its spread.

    The spread allows for what a fit takes away by chance.
    """
    design = np.column_stack([np.ones(len(effect)), *covariates])
    coefficients, _, rank, _ = np.linalg.lstsq(design, effect)
    if len(effect) <= rank:
        return np.full(len(effect), np.nan), np.nan
    left = effect - design @ coefficients
    return left, float(np.sqrt(left.var() * (len(effect) - 1) / (len(effect) - rank)))


def holm(p_values: Sequence[float]) -> np.ndarray:
    """Correct for the number of tests, under any dependence (Holm, 1979)."""
    order, corrected = np.argsort(p_values, kind="stable"), np.empty(len(p_values))
    steps = np.take(p_values, order) * np.arange(len(order), 0, -1)
    corrected[order] = np.minimum(np.maximum.accumulate(steps), 1)
    return corrected


def _variance(rows: np.ndarray) -> np.ndarray:
    return rows.var(axis=1, ddof=1) if rows.shape[1] > 1 else np.full(len(rows), np.nan)


def _margin(
    variance: np.ndarray | float, freedom: np.ndarray | float, level: float = 0.95
) -> np.ndarray:
    return stdtrit(freedom, (1 + level) / 2) * np.sqrt(variance)


def _students(
    effect: np.ndarray, variance: np.ndarray, freedom: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the intervals' ends and the p-values, both with Bonferroni's correction.

    So an interval leaves out zero exactly if its p-value is under 0.05.
    """
    tests = len(effect) if len(effect) > 2 else 1  # two effects mirror each other
    margin = _margin(variance, freedom, 1 - 0.05 / tests)
    statistic = _statistics(effect, np.sqrt(variance))
    return effect - margin, effect + margin, np.minimum(2 * tests * stdtr(freedom, -statistic), 1)


def _statistics(effect: np.ndarray, error: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.where(effect == 0, 0 * error, np.abs(effect) / error)


def _overall(effect: np.ndarray, shuffled: np.ndarray) -> float:
    return float(_p_values((effect**2).sum(), (shuffled**2).sum(axis=1)))


def _p_values(observed: np.ndarray, null: np.ndarray) -> np.ndarray:
    smaller = np.searchsorted(np.sort(null), observed * (1 - _TIE))  # A tie raises the p-value.
    return (1 + len(null) - smaller) / (1 + len(null))
