"""The cosine of the two centred tables, once one is rotated onto the other (Schönemann, 1966)."""

from collections.abc import Iterator, Sequence

import numpy as np

from conceptatlas.alignment.moments import Rows, with_each_left_out


def overall(first: Rows, second: Rows, groups: Sequence[np.ndarray]) -> Iterator[float]:
    for moments in with_each_left_out(first, second, groups):
        of_first, of_second, between = moments.centred()
        yield np.linalg.norm(between, "nuc") / np.sqrt(of_first.trace() * of_second.trace())
