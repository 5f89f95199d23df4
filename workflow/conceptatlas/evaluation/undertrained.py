"""Signs that training hardly moved a token's row (after Land and Bartolo, 2024)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.special import betaincinv

from conceptatlas.core.row_blocks import row_blocks

# Valid UTF-8 never holds these, so a token that is one of them was never seen.
IMPOSSIBLE_BYTES = {bytes([value]) for value in (0xC0, 0xC1, *range(0xF5, 0x100))}
_SHRUNK_BELOW = 0.25  # of the median length
_AT_MEAN_BELOW = 0.1  # of the median distance
_AGREEING_FROM = 0.9
_ROWS_FOR_A_SHAPE, _RANDOM_ROWS = 30_000, 2000


class Sign(NamedTuple):
    score: np.ndarray  # 0 for a typical row, and 1 for the clearest case
    is_shown: np.ndarray


def per_row(
    vectors: np.ndarray, rows: np.ndarray, measure: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    return np.concatenate([measure(values) for _, values in row_blocks(vectors, rows)])


def row_lengths(
    vectors: np.ndarray, rows: np.ndarray, origin: np.ndarray | float = 0
) -> np.ndarray:
    return per_row(
        vectors, rows, lambda values: np.linalg.norm(values.astype(float) - origin, axis=1)
    )


def unused_rows(tokens: pa.Table, count: int) -> np.ndarray:
    """Return the rows that no text can have trained."""
    columns = (tokens[name].to_pylist()[:count] for name in ("excluded", "bytes"))
    return np.flatnonzero(
        [
            reason in ("padding", "reserved") or content in IMPOSSIBLE_BYTES
            for reason, content in zip(*columns, strict=True)
        ]
    )


def undertrained_signs(
    vectors: np.ndarray, rows: np.ndarray, unused: np.ndarray
) -> dict[str, Sign]:
    """Test ``rows`` for each sign of undertraining. They must be finite and not zero."""
    lengths = row_lengths(vectors, rows)
    # One row that has exploded must not move the mean.
    tame = rows[lengths <= 100 * np.median(lengths)]
    total = sum(values.sum(axis=0, dtype=float) for _, values in row_blocks(vectors, tame))
    mean = total / len(tame)
    return {
        # A resize starts new rows at the mean of the old ones.
        "at_mean": _below(row_lengths(vectors, rows, mean), _AT_MEAN_BELOW),
        # Weight decay shrinks a row that gets no gradient.
        "shrunk": _below(lengths, _SHRUNK_BELOW),
        # An output layer pushes all unseen tokens the same way.
        "like_unused": _like_unused(vectors, rows, lengths, unused),
        # With none of these, the row is still its random start.
        "like_noise": _like_noise(vectors, rows, lengths),
    }


def _below(values: np.ndarray, share: float) -> Sign:
    relative = values / (np.median(values) or 1)
    return Sign(1 - relative, relative < share * bool(np.median(values)))


def _like_unused(
    vectors: np.ndarray, rows: np.ndarray, lengths: np.ndarray, unused: np.ndarray
) -> Sign:
    """Mark rows that point nearer to those known to be unused than to the typical row."""
    known = vectors[unused[:_ROWS_FOR_A_SHAPE].astype(int)].astype(float)
    known = known[np.isfinite(known).all(axis=1) & known.any(axis=1)]
    if len(known) < 2:
        return _absent(rows)
    centre = (known / np.linalg.norm(known, axis=1, keepdims=True)).mean(axis=0)
    agreement = np.linalg.norm(centre)
    similarity = per_row(vectors, rows, lambda values: values @ centre) / lengths / (agreement or 1)
    if agreement < _AGREEING_FROM or agreement <= (typical := np.median(similarity)):
        return _absent(rows)
    score = (similarity - typical) / (agreement - typical)
    return Sign(np.minimum(score, 1), score > 0.5)


def _like_noise(vectors: np.ndarray, rows: np.ndarray, lengths: np.ndarray) -> Sign:
    """Mark directions that fit the table's covariance as badly as random ones do."""
    width, places = vectors.shape[1], np.arange(len(rows))[:: 1 + len(rows) // _ROWS_FOR_A_SHAPE]
    if len(places) < 3 * width:
        return _absent(rows)
    shape = np.zeros((width, width))
    for block, values in row_blocks(vectors, rows[places]):
        unit = (values / lengths[places[block], None]).astype(np.float32)
        shape += unit.T @ unit
    variances, axes = np.linalg.eigh(shape * width / len(places))
    # Whitening divides by the variances, so without a floor the unused directions would dominate.
    variances = np.maximum(variances, 0.05)
    whitening = (axes / np.sqrt(variances)).astype(np.float32)

    def misfit(values: np.ndarray) -> np.ndarray:
        norms = np.linalg.norm(values.astype(float), axis=1, keepdims=True)
        unit = (values / norms).astype(np.float32)
        return np.log(np.linalg.norm(unit @ whitening, axis=1))

    noise = misfit(np.random.default_rng(0).standard_normal((_RANDOM_ROWS, width)))
    found = per_row(vectors, rows, misfit)
    apart = (noise.mean() - found) / (noise.std() or 1)
    # Rows of rare tokens resemble noise even when trained. So the sign counts only in a table
    # whose typical row is far from noise.
    is_told = np.median(apart) > 8
    is_shown = is_told & (np.abs(apart) < 4)
    # Rows of the commonest words also fit the covariance badly. Unlike random rows they have
    # close neighbours, so a row with a close neighbour is cleared.
    if len(asked := rows[is_shown]):
        half, nearest = (width - 1) / 2, np.full(len(asked), -1.0)
        unit = vectors[asked] / lengths[is_shown, None].astype(np.float32)
        for block, values in row_blocks(vectors, rows):
            cosines = unit @ values.T / lengths[block]
            nearest = np.maximum(nearest, np.where(cosines > 0.999, -1, cosines).max(axis=1))
        is_shown[is_shown] = nearest < 2 * betaincinv(half, half, 0.9999 ** (1 / len(rows))) - 1
    return Sign(np.where(is_told, 1 - np.abs(apart) / max(np.median(apart), 1), 0), is_shown)


def _absent(rows: np.ndarray) -> Sign:
    return Sign(np.zeros(len(rows)), np.zeros(len(rows), bool))
