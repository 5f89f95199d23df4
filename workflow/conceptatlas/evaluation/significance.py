"""How unlikely an overlap is by chance, and the correction for having tried many."""

import numpy as np
from scipy.special import digamma, gammaln, rel_entr


def overlap_p_values(
    hits: np.ndarray, sizes: np.ndarray, totals: np.ndarray, population: np.ndarray | int
) -> np.ndarray:
    """Return the chance that ``sizes`` random tokens hold ``hits`` or more of ``totals``."""
    hits, sizes, totals, population = (
        part.astype(np.float64) for part in np.broadcast_arrays(hits, sizes, totals, population)
    )
    # Always sum the tail that falls away from the mean, and take the complement if need be.
    is_low = hits * population <= sizes * totals
    start = np.where(is_low, sizes - hits + 1, hits)
    tail = _falling_tail(start, sizes, np.where(is_low, population - totals, totals), population)
    return np.clip(np.where(is_low, 1 - tail, tail), 0, 1)


def _falling_tail(
    hits: np.ndarray, sizes: np.ndarray, totals: np.ndarray, population: np.ndarray
) -> np.ndarray:
    """Sum the hypergeometric terms from ``hits`` up. scipy's own takes ten times all else here."""
    tail = np.zeros(len(hits))
    active = np.flatnonzero(hits <= np.minimum(sizes, totals))
    x, drawn, marked, rest = (part[active] for part in (hits, sizes, totals, population - totals))
    ways = _log_choose(marked, x) + _log_choose(rest, drawn - x)
    term = np.exp(ways - _log_choose(marked + rest, drawn))
    while len(active):
        tail[active] += term
        term = term * (marked - x) * (drawn - x) / ((x + 1) * (rest - drawn + x + 1))
        matters = term > 1e-17 * tail[active]
        active, term, x, drawn, marked, rest = (
            part[matters] for part in (active, term, x + 1, drawn, marked, rest)
        )
    return tail


def _log_choose(items: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    return gammaln(items + 1) - gammaln(chosen + 1) - gammaln(items - chosen + 1)


def divergence(precision: np.ndarray, base_rate: np.ndarray) -> np.ndarray:
    """Return the log-likelihood ratio per member. Unlike a p-value, it never rounds to zero."""
    return rel_entr(precision, base_rate) + rel_entr(1 - precision, 1 - base_rate)


def q_values(p_values: np.ndarray, tests: int) -> np.ndarray:
    """Control the false discovery rate over ``tests`` tests, of which those not given have p = 1.

    Communities nest and labels overlap, so this is the method of Benjamini and Yekutieli (2001),
    which holds under any dependence.
    """
    order = np.argsort(p_values, kind="stable")
    harmonic_sum = digamma(tests + 1) + np.euler_gamma
    scaled = p_values[order] * tests * harmonic_sum / np.arange(1, len(order) + 1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return np.minimum(adjusted, 1)


def wilson_interval(hits: np.ndarray, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the ends of a share's 95% interval (Wilson, 1927)."""
    z, hits, size = 1.959964, hits.astype(float), size.astype(float)
    margin = z * np.sqrt(hits * (size - hits) / size + z**2 / 4)
    low, high = ((hits + z**2 / 2 + side * margin) / (size + z**2) for side in (-1, 1))
    return np.where(hits == 0, 0, low), np.where(hits == size, 1, high)
