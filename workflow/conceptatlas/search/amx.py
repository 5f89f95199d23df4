"""Similarities in bfloat16 on Intel's AMX tiles, with a proven bound on their error."""

import ctypes
import sys
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from conceptatlas.core.parallel import kernel
from conceptatlas.search.rounded import PANEL, aligned, compiles_for

# With less, rounding the table and settling more candidates cost what the products save.
_FEWEST_COLUMNS, _FEWEST_ROWS = 256, 1000
_ONE = 0x3F80
_ARCH_PRCTL, _REQUEST_PERMISSION, _TILE_DATA = 158, 0x1023, 18
# Palette 1: eight tiles of 16 rows and 64 bytes.
_LAYOUT = np.array([1, *[0] * 15, *[64, 0] * 8, *[0] * 16, *[16] * 8, *[0] * 8], np.uint8)


def pays(unit: np.ndarray) -> bool:
    return unit.shape[1] >= _FEWEST_COLUMNS and len(unit) >= _FEWEST_ROWS and is_available()


@cache
def is_available() -> bool:
    """Linux lends the tiles only to a process that asks."""
    if sys.platform != "linux" or not compiles_for("amx-bf16"):
        return False
    return ctypes.CDLL(None).syscall(_ARCH_PRCTL, _REQUEST_PERMISSION, _TILE_DATA) == 0


class Bfloat16Rows:
    """Unit rows in bfloat16, whose products are upper bounds on their similarities.

    A similarity is a·b + (1 - |a|²) / 2 + (1 - |b|²) / 2, with a and b taken from the mean row,
    where they are shorter and so round better. If rounding moves no row by more than e times its
    length, it moves a·b by at most e (2 + e) |a| |b|, and so by e (1 + e / 2) (|a|² + |b|²). Each
    row's share of that joins its own term, which further columns add to the product. Sums in
    float32 lose a last place for each term.
    """

    def __init__(self, unit: np.ndarray) -> None:
        width = -(-(unit.shape[1] + 4) // PANEL) * PANEL
        self._values = aligned((len(unit) + PANEL, width))
        squares, moved = _round(unit, unit[:: len(unit) // 256 + 1].mean(axis=0), self._values)
        share = np.sqrt(np.max(moved / np.maximum(squares, 1e-30))) * 1.01  # also for e / 2
        own = ((1 - squares) / 2 + share * squares).astype(np.float32)
        for column in (-4, -3):  # in two parts, for 14 bits
            upper = own.view(np.uint32) & 0xFFFF0000
            self._values[: len(unit), column], own = upper >> 16, own - upper.view(np.float32)
        self._values[:, -2:] = _ONE
        self.error = 2 * np.abs(own).max() + (width + 8) * 2.0**-23 * (1 + 2 * squares.max())
        self.excess = 4 * share * squares.max() + self.error

    def spare(self, count: int) -> int:
        return 16 + count // 2

    def multiply(self, rows: slice, columns: slice, tile: np.ndarray) -> None:
        panel = aligned((2 * self._values.shape[1], PANEL // 2)).view(np.uint32).ravel()
        _multiply(self._values.view(np.uint32), rows.start, columns.start, panel, tile, _LAYOUT)


@kernel
def _round(unit: np.ndarray, mean: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return each row's squared length from the mean, and the square of how far it is moved."""
    sums, width = np.zeros((2, len(unit))), unit.shape[1]
    exact, gaps = np.empty(width, np.float32), np.empty(width, np.float32)
    for row in range(len(unit)):
        for column in range(width):
            exact[column] = unit[row, column] - mean[column]
            upper = (np.float32(exact[column]).view(np.uint32) + 0x8000) >> 16
            values[row, column] = upper
            gaps[column] = exact[column] - np.uint32(upper << 16).view(np.float32)
        squares = moved = 0.0
        for column in range(width):
            squares += np.float64(exact[column]) * exact[column]
            moved += np.float64(gaps[column]) * gaps[column]
        sums[0, row], sums[1, row] = squares, moved
    return sums


@kernel
def _multiply(
    pairs: np.ndarray, top: int, left: int, panel: np.ndarray, tile: np.ndarray, layout: np.ndarray
) -> None:
    depth, (height, width) = pairs.shape[1], tile.shape
    for column in range(0, width, PANEL):
        # The second factor is read with a pair of values from each of 16 rows side by side.
        for lane in range(PANEL):
            source = pairs[left + column + lane]
            start = np.uint64(lane // 16 * 16 * depth + lane % 16)
            for pair in range(np.uint64(depth)):
                panel[start + np.uint64(16) * pair] = source[pair]
            # Each row's own term meets the other's ones.
            last = np.int64(start) + 16 * (depth - 1)
            panel[last - 16], panel[last] = source[depth - 1], source[depth - 2]
        _strip(
            layout.ctypes.data,
            pairs[top:].ctypes.data,
            panel.ctypes.data,
            tile.ctypes.data + 4 * column,
            height // PANEL,
            depth // 16,
            4 * width,
        )


@intrinsic
def _strip(
    typing: Any, layout: Any, rows: Any, panel: Any, out: Any, blocks: Any, steps: Any, line: Any
) -> Any:
    """Multiply ``blocks`` of 32 rows by a panel. Tiles 0 to 3 sum, and 4 to 7 hold the factors."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        layout, rows, panel, out, blocks, steps, line = arguments
        whole, tile = ir.IntType(64), ir.IntType(8)

        def call(name: str, *values: Any) -> None:
            kind = ir.FunctionType(ir.VoidType(), [value.type for value in values])
            function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.{name}")
            builder.call(function, values)

        def at(address: Any, *offsets: tuple[Any, Any, int]) -> Any:
            for count, size, times in offsets:
                address = builder.add(address, builder.mul(builder.mul(count, size), whole(times)))
            return builder.inttoptr(address, tile.as_pointer())

        one, stride = whole(1), builder.mul(steps, whole(64))
        quarters = list(enumerate(product((0, 1), repeat=2)))
        call("ldtilecfg", at(layout))
        with cgutils.for_range(builder, blocks) as block:
            for number, _ in quarters:
                call("tilezero", tile(number))
            with cgutils.for_range(builder, steps) as step:
                for half in (0, 1):
                    down = (block.index, stride, PANEL), (one, stride, 16 * half)
                    call(
                        "tileloadd64",
                        tile(4 + half),
                        at(rows, *down, (step.index, one, 64)),
                        stride,
                    )
                    along = (one, stride, 16 * half), (step.index, one, 1024)
                    call("tileloadd64", tile(6 + half), at(panel, *along), whole(64))
                for number, (row, column) in quarters:
                    call("tdpbf16ps", tile(number), tile(4 + row), tile(6 + column))
            for number, (row, column) in quarters:
                place = (block.index, line, PANEL), (one, line, 16 * row), (one, one, 64 * column)
                call("tilestored64", tile(number), at(out, *place), line)
        call("tilerelease")
        return context.get_dummy_value()

    return types.none(*[types.int64] * 7), generate
