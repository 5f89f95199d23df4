"""The area under the ROC curve, for the data as they are and for many resamples at once."""

import numpy as np

_DRAWS = 500


def resampling_weights(clusters: np.ndarray) -> np.ndarray:
    """Return a row of ones, and then a row per resample with how often each item is in it."""
    names, cluster = np.unique(clusters, return_inverse=True)
    chances = np.full(len(names), 1 / len(names))
    counts = np.random.default_rng(0).multinomial(len(names), chances, _DRAWS).astype(np.float32)
    return np.vstack([np.ones(len(names), np.float32), counts])[:, cluster]


def auc(
    scores: np.ndarray, positives: np.ndarray, negatives: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return, for each row of weights, the chance that a positive outscores a negative.

    A tie counts half. The result is NaN where either kind is absent.
    """
    order = np.flatnonzero(negatives)[np.argsort(scores[negatives])]
    below = np.pad(weights[:, order].cumsum(axis=1, dtype=np.float64), ((0, 0), (1, 0)))
    lower = below[:, np.searchsorted(scores[order], scores[positives], "left")]
    not_higher = below[:, np.searchsorted(scores[order], scores[positives], "right")]
    wins = (weights[:, positives] * (lower + not_higher) / 2).sum(axis=1)
    with np.errstate(invalid="ignore"):
        return wins / (weights[:, positives].sum(axis=1) * below[:, -1])
