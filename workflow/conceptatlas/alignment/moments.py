"""Two tables' centred products, whose size does not grow with the number of tokens."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from conceptatlas.core.row_blocks import row_blocks

Rows = tuple[np.ndarray, np.ndarray]
"""A table, and some of its rows."""

_ROWS_PER_PRODUCT = 2048


class Moments(NamedTuple):
    rows: int
    sums: np.ndarray  # of both tables' columns, side by side
    products: np.ndarray
    width: int  # of the first

    def centred(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the scatter of the first, that of the second, and the one between them."""
        scatter, width = self.products - np.outer(self.sums, self.sums / self.rows), self.width
        return scatter[:width, :width], scatter[width:, width:], scatter[:width, width:]


def moments(first: Rows, second: Rows) -> Moments:
    width = first[0].shape[1] + second[0].shape[1]
    sums, products = np.zeros(width), np.zeros((width, width))
    for start in range(0, len(first[1]), _ROWS_PER_PRODUCT):
        part = slice(start, start + _ROWS_PER_PRODUCT)
        both = np.hstack(
            [copied(table, rows[part]) for table, rows in (first, second)], dtype=float
        )
        sums += both.sum(axis=0)
        products += both.T @ both
    return Moments(len(first[1]), sums, products, first[0].shape[1])


def with_each_left_out(
    first: Rows, second: Rows, groups: Sequence[np.ndarray]
) -> Iterator[Moments]:
    """Yield the moments of all rows, and then those without each group."""
    yield (whole := moments(first, second))
    for group in groups:
        part = moments((first[0], first[1][group]), (second[0], second[1][group]))
        yield Moments(
            whole.rows - part.rows,
            whole.sums - part.sums,
            whole.products - part.products,
            whole.width,
        )


def copied(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.concatenate([table[:0], *(values for _, values in row_blocks(table, rows))])
