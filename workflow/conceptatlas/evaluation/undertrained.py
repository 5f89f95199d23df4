"""Signs that training hardly moved a token's row (after Land and Bartolo, 2024)."""

from functools import partial

import numpy as np
from scipy.special import betaincinv

from conceptatlas.core.row_blocks import row_blocks
from conceptatlas.embeddings.table import Embeddings

# Valid UTF-8 never holds these, so a token that is one of them was never seen.
_IMPOSSIBLE_BYTES = {bytes([value]) for value in (0xC0, 0xC1, *range(0xF5, 0x100))}
_SHRUNK_BELOW = 0.25  # of the median length
_AT_MEAN_BELOW = 0.1  # of the median distance
_AGREEING_FROM = 0.9
_CHANCE_QUANTILE = 0.9


def row_lengths(model: Embeddings) -> np.ndarray:
    parts = (values.astype(np.float64) for _, values in row_blocks(model.vectors, model.kept_ids))
    return np.concatenate([np.linalg.norm(part, axis=1) for part in parts])


def distances_to_mean(model: Embeddings) -> np.ndarray:
    blocks = partial(row_blocks, model.vectors, model.kept_ids)
    mean = sum(values.sum(axis=0, dtype=np.float64) for _, values in blocks()) / len(model.kept_ids)
    return np.concatenate([np.linalg.norm(values - mean, axis=1) for _, values in blocks()])


def undertrained_signs(
    model: Embeddings, lengths: np.ndarray, nearest_distance: np.ndarray
) -> dict[str, np.ndarray]:
    """Return, for each sign, whether each kept token shows it."""
    return {
        # Weight decay shrinks a row that gets no gradient.
        "shrunk": lengths < _SHRUNK_BELOW * np.median(lengths),
        # A tied output layer pushes all unseen tokens the same way.
        "like_unused": _like_unused_rows(model, lengths),
        # A resize starts new rows at the mean of the old ones.
        "at_mean": (apart := distances_to_mean(model)) < _AT_MEAN_BELOW * np.median(apart),
        # With none of these, the row is still its random start.
        "like_noise": 1 - nearest_distance
        < _chance_similarity(len(lengths), model.vectors.shape[1]),
    }


def _like_unused_rows(model: Embeddings, lengths: np.ndarray) -> np.ndarray:
    """Mark tokens that are nearer to the rows known to be unused than to the typical token."""
    columns = (
        model.tokens[name].to_pylist()[: len(model.vectors)] for name in ("excluded", "bytes")
    )
    is_unused = [
        reason in ("padding", "reserved") or content in _IMPOSSIBLE_BYTES
        for reason, content in zip(*columns, strict=True)
    ]
    unused = model.vectors[np.flatnonzero(is_unused)].astype(np.float64)
    unused = unused[np.isfinite(unused).all(axis=1) & unused.any(axis=1)]
    unused /= np.linalg.norm(unused, axis=1, keepdims=True)
    if len(unused) < 2 or (agreement := np.linalg.norm(unused.mean(axis=0))) < _AGREEING_FROM:
        return np.zeros(len(lengths), bool)
    direction = (unused.mean(axis=0) / agreement).astype(np.float32)
    parts = (values @ direction for _, values in row_blocks(model.vectors, model.kept_ids))
    similarity = np.concatenate(list(parts)) / lengths
    return similarity > (np.median(similarity) + max(agreement, np.median(similarity))) / 2


def _chance_similarity(rows: int, width: int) -> float:
    """Return the cosine that a random direction's nearest of ``rows`` others seldom exceeds."""
    half = (width - 1) / 2
    return 2 * betaincinv(half, half, _CHANCE_QUANTILE ** (1 / max(rows - 1, 1))) - 1
