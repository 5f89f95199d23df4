"""How far each row of a table moved in training, apart from what all rows share."""

from typing import NamedTuple

import numpy as np

from conceptatlas.alignment.moments import Rows, copied, moments
from conceptatlas.core.parallel import blocks

_ROWS_PER_STEP, _FEWEST_TO_FIT_ON = 4096, 20_000
# Each fit is on this share of the rows: those that the last one explained best.
_SHARES = (1, 0.5, 0.5, 0.25, 0.1)
_UNTOUCHED_FROM_SHARE = 0.02


class Shared(NamedTuple):
    """What happened to the whole table: ``scale * rows @ rotation + shift``."""

    scale: float = 1.0
    rotation: np.ndarray | None = None
    shift: np.ndarray | float = 0.0

    def applied(self, rows: np.ndarray) -> np.ndarray:
        return self.scale * (rows if self.rotation is None else rows @ self.rotation) + self.shift

    @property
    def degrees(self) -> float:
        """The angle by which a typical direction turned."""
        cosine = 1 if self.rotation is None else self.rotation.trace() / len(self.rotation)
        return float(np.degrees(np.arccos(np.clip(cosine, -1, 1))))


class Movement(NamedTuple):
    shared: Shared
    moved: np.ndarray  # in median lengths of a row; 0 for a row that training never touched
    unit: float  # that length


def movement(before: Rows, after: Rows) -> Movement:
    """Return the change that the whole table shares, and how far each row moved beyond it.

    The shared change is fitted on the rows that moved least, so that the others do not distort it.
    """
    count, width = len(before[1]), before[0].shape[1]
    sample = np.random.default_rng(0).permutation(count)[: max(_FEWEST_TO_FIT_ON, 8 * width)]
    old, new = (copied(table, rows[sample]) for table, rows in (before, after))
    unit = float(np.median(np.linalg.norm(new, axis=1)))
    rounding = max(_rounding(old), _rounding(new))
    shared = _only_scaled(old, new, rounding) or _best_fit(old, new)
    left = np.empty(count)
    for part in blocks(count, _ROWS_PER_STEP):
        old, new = (copied(table, rows[part]).astype(float) for table, rows in (before, after))
        left[part] = np.linalg.norm(new - shared.applied(old), axis=1) / unit
    # Untouched rows differ by rounding alone, and so form a floor below all others.
    floor = np.quantile(left, _UNTOUCHED_FROM_SHARE)
    threshold = max(6 * floor if floor < rounding else 0, 1e-6)
    return Movement(shared, np.where(left > threshold, left, 0), unit)


def _rounding(rows: np.ndarray) -> float:
    """Bound what storage, and many steps of weight decay, can round away from a row."""
    is_bfloat16 = not (rows.view(np.uint32) & 0xFFFF).any()
    return 4e-3 if is_bfloat16 else 5e-4


def _only_scaled(old: np.ndarray, new: np.ndarray, rounding: float) -> Shared | None:
    """Return the table's scaling if enough rows have kept their direction, and otherwise None.

    Weight decay shrinks a row that gets no gradient, but does not turn it.
    """
    lengths = [np.linalg.norm(rows, axis=1, keepdims=True) for rows in (old, new)]
    turned = np.linalg.norm(old / lengths[0] - new / lengths[1], axis=1)
    if (floor := np.quantile(turned, _UNTOUCHED_FROM_SHARE)) >= rounding:
        return None
    is_still = turned <= 3 * floor + 1e-7
    return Shared(float(np.median(lengths[1][is_still].astype(float) / lengths[0][is_still])))


def _best_fit(old: np.ndarray, new: np.ndarray) -> Shared:
    count, width = old.shape
    shared, left = Shared(), np.zeros(count)
    for share in _SHARES:
        rows = np.argsort(left, kind="stable")[
            : max(int(share * count), min(3 * width, count * 3 // 4 + 1))
        ]
        fitted = moments((old, rows), (new, rows))
        scatter, _, between = fitted.centred()
        before, after = fitted.sums[:width] / len(rows), fitted.sums[width:] / len(rows)
        into, sizes, out = np.linalg.svd(between)
        # With few rows, a rotation could explain any movement.
        if len(rows) < 1.5 * width or not scatter.trace():
            shared = Shared(between.trace() / (scatter.trace() or np.inf))
        else:
            shared = Shared(sizes.sum() / scatter.trace(), into @ out)
        shared = shared._replace(shift=after - shared.applied(before))
        left = np.linalg.norm(new - shared.applied(old), axis=1)
    return shared
