"""Similarities in 16-bit integers with AVX-512 VNNI, with a proven bound on their error.

Products in 8 bits are twice as fast again, but leave nearly twice the candidates to settle.
"""

from itertools import product
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from conceptatlas.core.parallel import kernel

PANEL = 32  # the rows that are multiplied side by side
_FEWEST_COLUMNS, _FEWEST_ROWS = 256, 1000
_MOST_SEARCHED_TWICE = 0.2
_SCALE = 32767
_LANES, _ROWS_AT_ONCE = 16, 8


def pays(unit: np.ndarray, count: int) -> bool:
    """Not where many rows have neighbours too alike to tell apart, and would be searched twice."""
    if unit.shape[1] < _FEWEST_COLUMNS or len(unit) < _FEWEST_ROWS or not is_available():
        return False
    rounded, sample = IntegerRows(unit), unit[:: max(128, len(unit) // 32)]
    last = min(count + rounded.spare(count), len(unit)) - 1
    negated = np.partition(-sample @ unit.T, (count, last))
    return np.mean(negated[:, last] - negated[:, count] < rounded.error) < _MOST_SEARCHED_TWICE


def is_available() -> bool:
    return "+avx512vnni" in cpu_target.target_context.codegen().magic_tuple()[2].split(",")


class IntegerRows:
    """Unit rows that are rounded a tile at a time, so that the table is never copied.

    No value moves by much over half a step, so a row moves by at most e = √width / 2 steps, and a
    product by e (2 + e). The sums are exact: by Cauchy and Schwarz, none comes near 2³¹.
    """

    def __init__(self, unit: np.ndarray) -> None:
        self._unit, moved = unit, 0.502 * np.sqrt(unit.shape[1]) / _SCALE
        self.error = moved * (2 + moved) + 2.0**-22

    def spare(self, count: int) -> int:
        """Return how many more than ``count`` candidates usually prove a row's neighbours."""
        return 12 + self._unit.shape[1] // 128 + count // 8

    def multiply(self, rows: slice, columns: slice, tile: np.ndarray) -> None:
        """Fill ``tile``, whose sides are those of the two slices, rounded up to whole panels."""
        width = -(-self._unit.shape[1] // PANEL) * PANEL
        first, second, panel = (
            _aligned((height, width)).view(np.int16) for height in (len(tile), PANEL, PANEL)
        )
        _multiply(self._unit[rows], self._unit[columns], first, second, panel, tile)


def _aligned(shape: tuple[int, int]) -> np.ndarray:
    """Return zeros of 16 bits that start a cache line. A load across two is half as fast."""
    room = np.zeros(shape[0] * shape[1] + 32, np.uint16)
    return room[-room.ctypes.data % 64 // 2 :][: shape[0] * shape[1]].reshape(shape)


@kernel
def _round(unit: np.ndarray, values: np.ndarray) -> None:
    for row in range(len(unit)):
        for column in range(unit.shape[1]):
            values[row, column] = np.int32(np.rint(unit[row, column] * np.float32(_SCALE)))


@kernel
def _multiply(
    rows: np.ndarray,
    columns: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    panel: np.ndarray,
    tile: np.ndarray,
) -> None:
    _round(rows, first)
    pairs, depth = second.view(np.int32), second.shape[1] // 2
    side_by_side = panel.view(np.int32).reshape(depth, PANEL)
    for column in range(0, len(columns), PANEL):
        _round(columns[column : column + PANEL], second)
        for pair in range(depth):
            for lane in range(PANEL):
                side_by_side[pair, lane] = pairs[lane, pair]
        for row in range(0, len(rows), _ROWS_AT_ONCE):
            out = tile.ctypes.data + 4 * (row * tile.shape[1] + column)
            _block(
                first.ctypes.data + 4 * row * depth, panel.ctypes.data, out, depth, tile.shape[1]
            )


@intrinsic
def _block(typing: Any, rows: Any, panel: Any, out: Any, depth: Any, line: Any) -> Any:
    """Multiply a few rows by a panel, two values at a time, with every sum in a register."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows, panel, out, depth, line = arguments
        whole, pair = ir.IntType(64), ir.IntType(32)
        pairs, floats = ir.VectorType(pair, _LANES), ir.VectorType(ir.FloatType(), _LANES)
        # vpdpwssd is written as assembly, since the compiler may split its intrinsic into two
        # slower instructions.
        binding.initialize_native_asmparser()
        add_products = ir.InlineAsm(
            ir.FunctionType(pairs, [pairs] * 3), "vpdpwssd $3, $2, $0", "=v,0,v,v"
        )

        def at(kind: Any, address: Any, lines: Any, length: Any, offset: Any) -> Any:
            place = builder.add(builder.mul(lines, length), offset)
            address = builder.add(address, builder.mul(place, whole(4)))
            return builder.inttoptr(address, kind.as_pointer())

        starts, zeros = range(0, PANEL, _LANES), pairs([0] * _LANES)
        sums = {
            place: cgutils.alloca_once_value(builder, zeros)
            for place in product(range(_ROWS_AT_ONCE), starts)
        }
        with cgutils.for_range(builder, depth) as step:
            factors = {
                start: builder.load(
                    at(pairs, panel, step.index, whole(PANEL), whole(start)), align=4
                )
                for start in starts
            }
            for (row, start), total in sums.items():
                row_pair = builder.load(at(pair, rows, whole(row), depth, step.index))
                row_pair = builder.insert_element(zeros, row_pair, pair(0))
                everywhere = builder.shuffle_vector(row_pair, row_pair, zeros)
                values = builder.load(total), factors[start], everywhere
                builder.store(builder.call(add_products, values, attrs=["readnone"]), total)
        for (row, start), total in sums.items():
            score = builder.fmul(
                builder.sitofp(builder.load(total), floats), floats([_SCALE**-2] * _LANES)
            )
            builder.store(score, at(floats, out, whole(row), line, whole(start)), align=4)
        return context.get_dummy_value()

    return types.none(*[types.int64] * 5), generate
