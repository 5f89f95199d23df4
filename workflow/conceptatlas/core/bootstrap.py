"""Intervals for a ratio of sums, by resampling whole clusters of items, and seeds."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

DRAWS = 2000


class Estimate(NamedTuple):
    value: float
    draws: (
        np.ndarray
    )  # a row with the clusters resampled, and one with the seeds. NaN for no items.
    n: int
    units: tuple[int, int]  # how many clusters and seeds there are
    bounds: tuple[float, float] = (-np.inf, np.inf)

    def interval(self, level: float = 0.95) -> tuple[float | None, float | None]:
        """Give each source of error Student's margin for its own count (Cochran and Cox).

        Percentiles of the draws would be far too narrow with a few seeds.
        """
        if np.isnan(self.value) or self.units[0] < 2:  # one cluster says nothing about the spread
            return None, None
        counts = np.maximum(self.units, 2)
        variances = np.nanvar(self.draws, axis=1) * counts / (counts - 1)
        factors = stdtrit(counts - 1, (1 + level) / 2)
        margin = variances @ factors / np.sqrt(variances.sum()) if variances.any() else 0
        return max(self.value - margin, self.bounds[0]), min(self.value + margin, self.bounds[1])

    def minus(self, other: "Estimate") -> "Estimate":
        units = self.units[0], max(self.units[1], other.units[1])
        return Estimate(self.value - other.value, self.draws - other.draws, self.n, units)

    def distance_from(self, centre: float) -> "Estimate":
        """The draws keep the value's side. Folding them would hide their spread near the centre."""
        side = -1 if self.value < centre else 1
        return Estimate(
            side * (self.value - centre), side * (self.draws - centre), self.n, self.units
        )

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

    def share(self, counted: np.ndarray, among: np.ndarray) -> Estimate:
        return self.ratio(counted, among)._replace(bounds=(0, 1))

    def ratio(self, counted: np.ndarray, among: np.ndarray) -> Estimate:
        """Estimate sum(counted) / sum(among). Both have a row per seed and a column per item."""
        counted, among = np.broadcast_arrays(np.atleast_2d(counted), np.atleast_2d(among))
        seeds = _resampled(len(counted), stream=1)
        sums = [
            np.array([np.bincount(self._cluster, row, self._weights.shape[1]) for row in part])
            for part in (counted, among)
        ]
        top, bottom = (
            np.array([self._weights @ part.sum(axis=0), seeds @ part.sum(axis=1)]) for part in sums
        )
        with np.errstate(invalid="ignore", divide="ignore"):
            value, draws = sums[0].sum() / sums[1].sum(), top / bottom
        count = round(float(among.sum()) / len(among))
        return Estimate(float(value), draws, count, (self.clusters, len(counted)))


def _resampled(count: int, stream: int) -> np.ndarray:
    """Return how often each of ``count`` things is picked in each draw."""
    random = np.random.default_rng(stream)
    return random.multinomial(count, np.full(count, 1 / count), DRAWS).astype(np.float64)
