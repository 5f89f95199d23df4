"""Candidates from the CPU's matrix library.

Similarity is symmetric, so only the tiles on and above the diagonal are multiplied, and each tile
serves its rows and its columns. Every row keeps a pool of its best scores so far, and a floor that
a new score must beat. Few do, so a tile is sifted sixteen scores at a time.
"""

import threading
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from conceptatlas.core.parallel import blocks, kernel, map_threads
from conceptatlas.search.vnni import PANEL, IntegerRows

_LANES = 16
_EVERY_SCORE_BEATS = -2.0
# A million rows have half a million tiles, too many to queue.
_DIAGONALS_AT_ONCE = 64


def propose(
    unit: np.ndarray, queries: slice, count: int, threads: int, rounded: IntegerRows | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return each query row's ``count`` most similar rows, in no order, and their similarities."""
    # Long rows make the product the main cost, and it runs best on large tiles. With short rows
    # the sifting matters more, and it runs best while the tile is in the cache.
    side = 512 if unit.shape[1] < 256 else 1024
    asked = blocks(queries.stop, side, queries.start)
    spans = [*asked, *blocks(queries.start, side), *blocks(len(unit), side, queries.stop)]
    # The pools of rows that are no queries stay untouched, and so take no memory.
    scores = np.empty((len(unit), 2 * count), np.float32)
    indices = np.empty((len(unit), 2 * count), np.int32)
    filled = np.zeros(len(unit), np.int32)
    floors = np.full(len(unit), _EVERY_SCORE_BEATS, np.float32)
    locks = [threading.Lock() for _ in asked]
    scratch = threading.local()

    def sift(pair: tuple[int, int]) -> None:
        rows, columns = spans[pair[0]], spans[pair[1]]
        if not hasattr(scratch, "tile"):
            scratch.tile = np.empty(min(side, len(unit) + PANEL) ** 2, np.float32)
        shape = (rows.stop - rows.start, columns.stop - columns.start)
        height, width = (-(-length // PANEL) * PANEL if rounded else length for length in shape)
        tile = scratch.tile[: height * width].reshape(height, width)
        if rounded:
            rounded.multiply(rows, columns, tile)
        else:
            np.matmul(unit[rows], unit[columns].T, out=tile)
        with locks[pair[0]]:
            _sift(tile, shape, rows.start, columns.start, False, scores, indices, filled, floors)
        if pair[0] < pair[1] < len(asked):
            with locks[pair[1]]:
                _sift(tile, shape, rows.start, columns.start, True, scores, indices, filled, floors)

    # Diagonal by diagonal: tiles in work at the same time then seldom share a lock.
    for gaps in blocks(len(spans), _DIAGONALS_AT_ONCE):
        pairs = [
            (span, span + gap)
            for gap in range(gaps.start, gaps.stop)
            for span in range(min(len(asked), len(spans) - gap))
        ]
        map_threads(sift, pairs, threads)
    map_threads(lambda rows: _trim_all(scores[rows], indices[rows], filled[rows]), asked, threads)
    return indices[queries, :count], scores[queries, :count]


@kernel
def _sift(
    tile: np.ndarray,
    shape: tuple[int, int],
    first_row: int,
    first_column: int,
    for_columns: bool,
    scores: np.ndarray,
    indices: np.ndarray,
    filled: np.ndarray,
    floors: np.ndarray,
) -> None:
    """Add the tile's scores to the pools of its rows, or to those of its columns."""
    (height, width), line = shape, tile.shape[1]
    capacity = scores.shape[1]
    row_floor = np.empty(_LANES, np.float32)
    for row in range(height):
        row_floor[:] = floors[first_row + row]
        for start in range(0, width, _LANES):
            if start + _LANES > width:
                hits = (1 << (width - start)) - 1
            elif for_columns:
                hits = _lanes_above(tile, row * line + start, floors, first_column + start)
            else:
                hits = _lanes_above(tile, row * line + start, row_floor, 0)
            while hits:
                column = start + trailing_zeros(hits)
                hits &= hits - 1
                owner, other = first_row + row, first_column + column
                if for_columns:
                    owner, other = other, owner
                if tile[row, column] <= floors[owner]:
                    continue
                scores[owner, filled[owner]] = tile[row, column]
                indices[owner, filled[owner]] = other
                filled[owner] += 1
                if filled[owner] == capacity:
                    floors[owner] = _best_first(scores[owner], indices[owner], capacity)
                    filled[owner] = capacity // 2
                    row_floor[:] = floors[first_row + row]


@kernel
def _trim_all(scores: np.ndarray, indices: np.ndarray, filled: np.ndarray) -> None:
    for row in range(len(scores)):
        _best_first(scores[row], indices[row], np.int64(filled[row]))


@kernel
def _best_first(scores: np.ndarray, indices: np.ndarray, filled: Any) -> float:
    """Fill the pool's first half with its best entries, and return the lowest of their scores.

    This is quickselect with unconditional swaps, since a branch on a score is a coin toss.
    """
    last_kept = len(scores) // 2 - 1
    low, high = 0, filled
    while True:
        first, middle, last = scores[low], scores[(low + high) // 2], scores[high - 1]
        pivot = max(min(first, middle), min(max(first, middle), last))
        edge = _move_forward(scores, indices, low, high, pivot)
        if edge > last_kept:
            high = edge
        elif edge > low:
            low = edge
        else:
            # Nothing beats the pivot, so its equals come next.
            low = _move_forward(scores, indices, low, high, np.nextafter(pivot, np.float32(-3)))
            if low > last_kept:
                return pivot


@kernel
def _move_forward(scores: np.ndarray, indices: np.ndarray, low: int, high: int, bar: float) -> int:
    """Move the entries that score above ``bar`` to the front of the range; return their end."""
    edge = np.uint64(low)  # unsigned, so that no check for a negative index is compiled in
    for place in range(np.uint64(low), np.uint64(high)):
        score, index = scores[place], indices[place]
        scores[place], indices[place] = scores[edge], indices[edge]
        scores[edge], indices[edge] = score, index
        edge += np.uint64(score > bar)
    return np.int64(edge)  # type: ignore[return-value]


@intrinsic
def _lanes_above(typing: Any, values: Any, value_at: Any, floors: Any, floor_at: Any) -> Any:
    """Compare a run of ``values`` with a run of ``floors``: one bit for each value above."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.FloatType(), _LANES)
        runs = []
        for kind, array, start in zip(
            signature.args[::2], arguments[::2], arguments[1::2], strict=True
        ):
            data = context.make_array(kind)(context, builder, array).data
            address = builder.bitcast(builder.gep(data, [start]), vector.as_pointer())
            runs.append(builder.load(address, align=4))
        mask = builder.bitcast(builder.fcmp_ordered(">", *runs), ir.IntType(_LANES))
        return builder.zext(mask, ir.IntType(64))

    return types.int64(values, types.int64, floors, types.int64), generate
