"""The one definition of distance, and the ranking of candidates by it.

Louvain turns a difference in the last bit into other communities. So every sum here has a fixed
order, whatever the back end, the thread count or the processor's vector width.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from conceptatlas.core.parallel import kernel
from conceptatlas.core.row_blocks import row_blocks
from conceptatlas.search.neighbours import Neighbours

_LANES = 32
# A key holds the distance's bits above the row, so that one integer sort orders by both.
_NO_NEIGHBOUR = np.uint64(0x7F800000_FFFFFFFF)  # infinity, row -1


def unit_rows(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return the given finite, non-zero rows of ``matrix`` at length one, in float32."""
    unit = np.empty((len(rows), matrix.shape[1]), np.float32)
    for block, values in row_blocks(matrix, rows):
        unit[block] = values
        _normalise(unit[block])
    return unit


def directions(rows: np.ndarray) -> np.ndarray:
    """Return a few rows at length one in float64, for sums that no ranking depends on."""
    precise = rows.astype(np.float64)
    return precise / np.linalg.norm(precise, axis=1, keepdims=True)


def rank(
    unit: np.ndarray,
    rows: np.ndarray,
    candidates: np.ndarray,
    count: int,
    screen: tuple[np.ndarray, np.ndarray] | None = None,
) -> Neighbours:
    """Return the ``count`` nearest of each row's candidates. The row itself and -1 are skipped.

    ``screen`` has a lower bound on each candidate's distance, and for each row a value that at
    least ``count`` of those stay within. Candidates that they rule out are not measured.
    """
    keys = np.full((len(rows), max(count, candidates.shape[1])), _NO_NEIGHBOUR)
    bounds, cuts = screen or (np.zeros(candidates.shape), np.zeros(len(rows)))
    candidates = np.ascontiguousarray(candidates, np.int32)
    _fill_keys(unit, rows.astype(np.int64), candidates, bounds, cuts, keys)
    return _nearest(keys, count)


def rank_groups(unit: np.ndarray, starts: np.ndarray, sizes: np.ndarray, count: int) -> Neighbours:
    """Rank all pairs within each run of rows, and return the neighbours of those rows alone."""
    keys = np.full((sizes.sum(), max(count, sizes.max())), _NO_NEIGHBOUR)
    _fill_group_keys(unit, starts.astype(np.int64), sizes.astype(np.int64), keys)
    return _nearest(keys, count)


def _nearest(keys: np.ndarray, count: int) -> Neighbours:
    keys.sort(axis=1)
    nearest = keys[:, :count]
    distances = (nearest >> np.uint64(32)).astype(np.uint32).view(np.float32)
    return Neighbours(nearest.astype(np.uint32).view(np.int32), distances)


@kernel
def _normalise(matrix: np.ndarray) -> None:
    for row in range(len(matrix)):
        squares = 0.0
        for column in range(matrix.shape[1]):
            squares += np.float64(matrix[row, column]) * np.float64(matrix[row, column])
        length = np.sqrt(squares)
        for column in range(matrix.shape[1]):
            matrix[row, column] = np.float64(matrix[row, column]) / length


@kernel
def _fill_keys(
    unit: np.ndarray,
    rows: np.ndarray,
    candidates: np.ndarray,
    bounds: np.ndarray,
    cuts: np.ndarray,
    keys: np.ndarray,
) -> None:
    for position, row in enumerate(rows):
        low, high, furthest = -np.inf, cuts[position], np.uint64(0)
        for _ in range(2):  # the likeliest, and then those that could be nearer than one of them
            for slot, other in enumerate(candidates[position]):
                if low < bounds[position, slot] <= high and other >= 0 and other != row:
                    distance = _distance_bits(unit, row, np.int64(other))
                    keys[position, slot] = distance | np.uint64(other)
                    furthest = max(furthest, distance)
            low, high = high, np.float64(np.uint32(furthest >> np.uint64(32)).view(np.float32))


@kernel
def _fill_group_keys(
    unit: np.ndarray, starts: np.ndarray, sizes: np.ndarray, keys: np.ndarray
) -> None:
    position = 0
    for group in range(len(starts)):
        start = starts[group]
        for first in range(sizes[group]):
            for second in range(first):
                distance = _distance_bits(unit, start + first, start + second)
                keys[position + first, second] = distance | np.uint64(start + second)
                keys[position + second, first] = distance | np.uint64(start + first)
        position += sizes[group]


@kernel
def _distance_bits(unit: np.ndarray, row: Any, other: Any) -> np.uint64:
    """Half the squared gap is the cosine distance, and is exactly 0 between duplicates."""
    width = unit.shape[1]
    total = _squared_gap(unit, row * width, other * width, width // _LANES)
    for column in range(width // _LANES * _LANES, width):
        gap = unit[row, column] - unit[other, column]
        total += gap * gap
    return np.uint64(np.float32(total * np.float32(0.5)).view(np.uint32)) << np.uint64(32)


@intrinsic
def _squared_gap(typing: Any, matrix: Any, first: Any, second: Any, strides: Any) -> Any:
    """Sum the squared differences of two runs of ``matrix``: per lane first, then by halving.

    A compiler vectorises a plain sum only if it may choose the order, so the lanes are spelt out.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        vector = ir.VectorType(ir.FloatType(), _LANES)
        total = cgutils.alloca_once_value(builder, ir.Constant(vector, [0.0] * _LANES))
        with cgutils.for_range(builder, arguments[3]) as loop:
            offset = builder.mul(loop.index, loop.index.type(_LANES))
            addresses = [builder.gep(data, [builder.add(row, offset)]) for row in arguments[1:3]]
            runs = [builder.bitcast(address, vector.as_pointer()) for address in addresses]
            gap = builder.fsub(*(builder.load(run, align=4) for run in runs))
            builder.store(builder.fadd(builder.load(total), builder.fmul(gap, gap)), total)
        lanes = builder.load(total)
        while (half := lanes.type.count // 2) >= 1:
            pick = ir.VectorType(ir.IntType(32), half)
            low = builder.shuffle_vector(lanes, lanes, pick(list(range(half))))
            high = builder.shuffle_vector(lanes, lanes, pick(list(range(half, 2 * half))))
            lanes = builder.fadd(low, high)
        return builder.extract_element(lanes, ir.IntType(32)(0))

    return types.float32(matrix, types.int64, types.int64, types.int64), generate
