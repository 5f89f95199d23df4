"""Linear centred kernel alignment (Kornblith et al., 2019), from products of the columns."""

from collections.abc import Iterator, Sequence

import numpy as np

from conceptatlas.alignment.moments import Rows, with_each_left_out


def overall(first: Rows, second: Rows, groups: Sequence[np.ndarray]) -> Iterator[float]:
    for moments in with_each_left_out(first, second, groups):
        of_first, of_second, between = map(np.linalg.norm, moments.centred())
        yield between**2 / (of_first * of_second)
