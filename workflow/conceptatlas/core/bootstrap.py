"""Intervals for a ratio of sums, by resampling whole clusters of items, and seeds."""

from typing import NamedTuple

import numpy as np

DRAWS = 2000


class Estimate(NamedTuple):
    value: float
    draws: np.ndarray  # NaN where a draw has nothing to count
    n: int

    def interval(self, level: float = 0.95) -> tuple[float | None, float | None]:
        known = self.draws[~np.isnan(self.draws)]
        if not len(known):
            return None, None
        low, high = np.quantile(known, [(1 - level) / 2, (1 + level) / 2])
        return low, high

    def minus(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.draws - other.draws, self.n)

    def row(self) -> dict[str, object]:
        low, high = self.interval()
        value = None if np.isnan(self.value) else self.value
        return {"value": value, "low": low, "high": high, "n": self.n}


class Bootstrap:
    """One set of draws for all arms, so that their differences are paired by cluster and seed."""

    def __init__(self, clusters: np.ndarray) -> None:
        names, self._cluster = np.unique(clusters, return_inverse=True)
        self.clusters = len(names)
        self._weights = _resampled(max(self.clusters, 1), stream=0)

    def ratio(self, counted: np.ndarray, among: np.ndarray) -> Estimate:
        """Estimate sum(counted) / sum(among). Both have a row per seed and a column per item."""
        counted, among = np.broadcast_arrays(np.atleast_2d(counted), np.atleast_2d(among))
        seeds = _resampled(len(counted), stream=1)
        sums = [
            np.array([np.bincount(self._cluster, row, self._weights.shape[1]) for row in part])
            for part in (counted, among)
        ]
        top, bottom = (((self._weights @ part.T) * seeds).sum(axis=1) for part in sums)
        with np.errstate(invalid="ignore", divide="ignore"):
            value, draws = sums[0].sum() / sums[1].sum(), top / bottom
        if self.clusters < 2:  # one cluster says nothing about the spread
            draws = np.full(DRAWS, np.nan)
        return Estimate(float(value), draws, round(float(among.sum()) / len(among)))


def _resampled(count: int, stream: int) -> np.ndarray:
    """Return how often each of ``count`` things is picked in each draw."""
    random = np.random.default_rng(stream)
    return random.multinomial(count, np.full(count, 1 / count), DRAWS).astype(np.float64)
