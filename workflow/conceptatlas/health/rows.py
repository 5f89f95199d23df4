"""What is wrong with each row of a table, told from the table alone."""

from collections import defaultdict
from collections.abc import Iterator
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from conceptatlas.core.row_blocks import row_blocks
from conceptatlas.evaluation.undertrained import Sign, per_row, undertrained_signs

_NEAR_BELOW = 0.02  # of the typical distance between two rows
_PROJECTED_WIDTH = 12


class Fault(NamedTuple):
    row: int
    problem: str
    score: float
    sign: str | None = None
    twin: int | None = None


class Inspection(NamedTuple):
    faults: list[Fault]
    sound: np.ndarray  # the rows that are finite and not zero
    signs: dict[str, Sign]  # of those


def inspect_rows(
    vectors: np.ndarray, rows: np.ndarray, unused: np.ndarray, texts: list[object]
) -> Inspection:
    """Find the faults of ``rows``. Equal rows are no fault if their ``texts`` are the same."""
    is_finite = per_row(vectors, rows, lambda block: np.isfinite(block).all(axis=1))
    is_zero = per_row(vectors, rows, lambda block: np.count_nonzero(block, axis=1) == 0)
    faults = [Fault(row, "non_finite", 1.0) for row in rows[~is_finite].tolist()]
    faults += [Fault(row, "zero", 1.0) for row in rows[is_zero].tolist()]
    if len(sound := rows[is_finite & ~is_zero]) < 2:
        return Inspection(faults, sound[:0], {})
    signs = undertrained_signs(vectors, sound, unused)
    is_cold = np.any([sign.is_shown for sign in signs.values()], axis=0)
    # A resize adds its rows at the end.
    is_new = np.logical_and.accumulate((is_cold | np.isin(sound, unused))[::-1])[::-1]
    for name, sign in signs.items():
        for place in np.flatnonzero(sign.is_shown):
            # Where the mean is near zero, a row that has decayed lies there too.
            is_at_mean = name == "at_mean" and not signs["shrunk"].is_shown[place]
            is_initial = is_at_mean or (is_new[place] and name != "like_unused")
            problem = "initial" if is_initial else "untrained"
            faults.append(Fault(int(sound[place]), problem, float(sign.score[place]), name))
    twins = (
        fault for fault in _twins(vectors, sound) if texts[fault.row] != texts[fault.twin or 0]
    )
    return Inspection([*faults, *twins], sound, signs)


def _twins(vectors: np.ndarray, rows: np.ndarray) -> Iterator[Fault]:
    """Find equal and nearly equal rows. A random projection avoids comparing all pairs."""
    equal: dict[bytes, list[int]] = defaultdict(list)
    for block, values in row_blocks(vectors, rows):
        for row, vector in zip(rows[block].tolist(), values, strict=True):
            equal[blake2b(vector.tobytes(), digest_size=16).digest()].append(row)
    for first, *copies in equal.values():
        yield from (Fault(first, "duplicate", 1.0, twin=copy) for copy in copies[:1])
        yield from (Fault(copy, "duplicate", 1.0, twin=first) for copy in copies)
    distinct = np.array([equal_rows[0] for equal_rows in equal.values()])
    random, width = np.random.default_rng(0), vectors.shape[1]
    drawn = random.choice(distinct, (2, 500))
    typical = np.median(np.linalg.norm(vectors[drawn[0]].astype(float) - vectors[drawn[1]], axis=1))
    # In a few dimensions, a large table has close rows by chance.
    if not typical or len(distinct) ** 2 * _NEAR_BELOW**width > 0.01:
        return
    directions = random.standard_normal((width, _PROJECTED_WIDTH)) / _PROJECTED_WIDTH**0.5
    projected = per_row(vectors, distinct, lambda block: block @ directions) / typical
    _, nearest = KDTree(projected).query(projected, 2, distance_upper_bound=2.5 * _NEAR_BELOW)
    for place in np.flatnonzero(nearest[:, 1] < len(distinct)):
        row, twin = distinct[place], distinct[nearest[place][nearest[place] != place][0]]
        apart = np.linalg.norm(vectors[row].astype(float) - vectors[twin]) / typical
        if apart < _NEAR_BELOW:
            yield Fault(int(row), "near_duplicate", float(1 - apart), twin=int(twin))
