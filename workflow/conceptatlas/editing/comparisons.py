"""A measure before and after an edit as one row: the change, its interval, and its limit."""

import math

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from conceptatlas.auditing import effects
from conceptatlas.core.bootstrap import Bootstrap
from conceptatlas.editing.outcomes import Row
from conceptatlas.editing.roc import auc, resampling_weights

_MOST_CLUSTERS = 2000


def means(
    metric: str,
    before: np.ndarray,
    after: np.ndarray,
    is_relative: bool = False,
    clusters: np.ndarray | None = None,
) -> Row:
    """Compare the means of paired items. Those of one cluster are resampled together."""
    clusters = np.arange(len(before)) % _MOST_CLUSTERS if clusters is None else clusters
    among = before if is_relative else np.ones(len(before))
    change = Bootstrap(clusters).ratio(after - before, among)
    low, high = change.interval()
    row = {"metric": metric, "before": before.mean(), "value": after.mean(), "change": change.value}
    return row | {"low": low, "high": high, "is_relative": is_relative, "n": len(before)}


def retained(metric: str, after: np.ndarray) -> Row:
    """The interval is the exact binomial one, since counts are small and often all or none."""
    ends = binomtest(int(after.sum()), len(after)).proportion_ci()
    row = {"metric": metric, "before": 1, "value": after.mean(), "change": after.mean() - 1}
    return row | {"low": ends.low - 1, "high": ends.high - 1, "is_relative": False, "n": len(after)}


def aucs(
    metric: str,
    before: np.ndarray,
    after: np.ndarray,
    truth: np.ndarray,
    clusters: np.ndarray | None,
) -> Row:
    weights = resampling_weights(np.arange(len(truth)) if clusters is None else clusters)
    old, new = (auc(scores, truth, ~truth, weights) for scores in (before, after))
    low, high = np.nanquantile(new[1:] - old[1:], [0.025, 0.975])
    row = {"metric": metric, "before": old[0], "value": new[0], "change": new[0] - old[0]}
    return row | {"low": low, "high": high, "is_relative": False, "n": len(truth)}


def spreads(
    metric: str, before: np.ndarray, after: np.ndarray, units: np.ndarray, scale: float
) -> Row:
    """Compare the spreads between ``units``. Rows are terms, and columns templates.

    The interval comes from a jackknife over templates, on the logarithm of the spreads' ratio.
    """
    old, new = (
        pd.DataFrame(outputs).groupby(units).mean().to_numpy() for outputs in (before, after)
    )
    floor = 1e-6 * scale + 1e-30  # A smaller spread is rounding error.
    spread_before, spread_after = max(effects.spread(old), floor), max(effects.spread(new), floor)
    ratios = np.log(effects.spreads_without_each_template(new).clip(floor))
    ratios -= np.log(effects.spreads_without_each_template(old).clip(floor))
    ratio = spread_after / spread_before
    with np.errstate(over="ignore"):
        low, high = ratio * np.exp(np.array([-1, 1]) * effects.jackknife_margin(ratios)) - 1
    row = {"metric": metric, "before": spread_before, "value": spread_after, "change": ratio - 1}
    return row | {"low": low, "high": high, "is_relative": True, "n": len(ratios)}


def limited(row: Row, limit: float) -> Row:
    """The limit's sign says which way is worse."""
    return row | {"role": "kept", "limit": limit, "passes": bool(row["change"] / limit <= 1 + 1e-9)}


def limited_both_ways(row: Row, limit: float) -> Row:
    return limited(row, math.copysign(max(limit, 1e-30), row["change"]))


def cost_of(row: Row) -> float:
    """Return a change as a multiple of its limit. Above 1 it fails."""
    return row["change"] / row["limit"]


def contest(row: Row, control: str, margin: float) -> Row:
    """``row`` goes from a control to the edit, and ``margin`` is a loss that would matter.

    The edit is ahead if it is better by more than that, and by more than chance.
    """
    is_clear = row["low"] is not None and row["low"] * row["high"] > 0
    is_ahead = bool(is_clear and row["change"] / margin < -1)
    metric = f"{row['metric']} against {control}"
    return row | {"metric": metric, "role": "control", "limit": None, "passes": is_ahead}
