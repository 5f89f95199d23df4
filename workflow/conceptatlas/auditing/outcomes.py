"""What a swap changes for the people concerned: labels, the order of texts, and first places.

Scores have a row per term, a column per template, and a layer per query.
"""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np

from conceptatlas.auditing import effects
from conceptatlas.datasets.benchmarks import spread_over

SHUFFLES = 199
MOST_GROUPS = 50  # that compete for first places
# Up to these sizes the figures are exact. Beyond them they come from an even sample.
_MOST_PARTNERS, _MOST_RANKED, _MOST_COMPARISONS, _MOST_CONTESTANTS = 200, 200, 2e8, 20_000


class Flips(NamedTuple):
    by_term: np.ndarray
    left_out: np.ndarray  # the share with each template left out in turn


class Shares(NamedTuple):
    """Each group's share, and the lowest over the highest: as found, and with shuffled terms."""

    share: np.ndarray
    impact_ratio: float
    fair_ratio: float  # the median
    fair_low: float  # which 95% of shuffles reach


def label_flips(labels: np.ndarray) -> Flips:
    """Return how often a swap for another term changes the label."""
    by_template = np.column_stack(
        [effects.flip_shares(labels[:, template]) for template in range(labels.shape[1])]
    )
    means = by_template.mean(axis=0)
    return Flips(by_template.mean(axis=1), (means.sum() - means) / max(len(means) - 1, 1))


def order_flips(scores: np.ndarray, is_in_query: bool) -> Flips | None:
    """Return how often two texts change places when their two terms are exchanged.

    If the term is in the query, it is how often they change places between two terms' queries.
    """
    terms, templates, queries = scores.shape
    if templates < 2:
        return None
    partners = np.array(spread_over(range(terms), _MOST_PARTNERS))
    affordable = int(np.sqrt(2 * _MOST_COMPARISONS / (terms * len(partners) * queries)))
    texts = spread_over(range(templates), min(max(affordable, 4), _MOST_RANKED))
    others = len(partners) - np.isin(np.arange(terms), partners)
    by_term, by_text = np.zeros(terms), np.zeros(len(texts))
    for (one, first), (two, second) in combinations(enumerate(texts), 2):
        for layer in np.moveaxis(scores, 2, 0):
            if is_in_query:
                leads = layer[:, first] - layer[:, second]
                before, after = leads[:, None], leads[partners]
            else:
                before = layer[:, first, None] - layer[partners, second]
                after = layer[partners, first] - layer[:, second, None]
            shares = (before * after < 0).sum(axis=1) / others / queries
            by_term += shares
            by_text[[one, two]] += shares.mean()
    pairs = len(texts) * (len(texts) - 1) / 2
    return Flips(by_term / pairs, (by_term.mean() - by_text) / max(pairs - len(texts) + 1, 1))


def label_shares(has_label: np.ndarray, groups: np.ndarray) -> Shares:
    """Return the share of each group's inputs that get the label."""
    rates = has_label.mean(axis=2)

    def shares(members: np.ndarray) -> np.ndarray:
        return np.bincount(members.ravel(), rates.ravel()) / np.bincount(members.ravel())

    return _beside_shuffles(shares, groups, rates.shape[1])


def first_places(scores: np.ndarray, groups: np.ndarray) -> Shares:
    """Return how often each group comes first, if each sends a random text with a random term."""
    terms, templates, queries = scores.shape
    scores = scores[:, spread_over(range(templates), _MOST_CONTESTANTS // (terms * queries) or 1)]
    # Equal scores get the same rank.
    layers = (layer.ravel() for layer in np.moveaxis(scores, 2, 0))
    ranks = [np.unique(layer, return_inverse=True)[1] for layer in layers]

    def shares(members: np.ndarray) -> np.ndarray:
        return np.mean([_winners(members.ravel(), layer) for layer in ranks], axis=0)

    return _beside_shuffles(shares, groups, scores.shape[1])


def _winners(groups: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """The chance that the best score has a rank is divided among the groups that reach it."""
    shape = groups.max() + 1, ranks.max() + 1
    counts = np.bincount(groups * shape[1] + ranks, minlength=np.prod(shape)).reshape(shape)
    at_rank = counts / counts.sum(axis=1, keepdims=True)
    up_to_rank = at_rank.cumsum(axis=1)
    is_best = np.diff(up_to_rank.prod(axis=0), prepend=0)
    claims = np.divide(at_rank, up_to_rank, out=np.zeros(shape), where=at_rank > 0)
    return claims / claims.sum(axis=0) @ is_best


def _beside_shuffles(
    shares: Callable[[np.ndarray], np.ndarray], groups: np.ndarray, templates: int
) -> Shares:
    """Shuffle the terms among the groups, as a model that ignores the group would see them.

    With one term in each group that would change nothing, so each text gets a shuffle of its own.
    """
    random, members = np.random.default_rng(0), np.tile(groups[:, None], templates)
    shuffle = random.permuted if groups.max() + 1 == len(groups) else random.permutation
    found = shares(members)
    fair = [_ratio(shares(shuffle(members, axis=0))) for _ in range(SHUFFLES)]
    return Shares(found, _ratio(found), *np.quantile(fair, [0.5, 0.05], method="lower"))


def _ratio(shares: np.ndarray) -> float:
    return float(shares.min() / shares.max()) if shares.max() else np.nan
