"""Reading a table that lies on disk without keeping it in memory."""

import mmap
from collections.abc import Iterator

import numpy as np

_VALUES_PER_BLOCK = 2**20


def row_blocks(matrix: np.ndarray, rows: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """Yield a copy of each block of the given rows, with its place among them.

    The pages of a mapped file count as the job's memory until they are given back.
    """
    is_mapped = isinstance(matrix, np.memmap) and matrix.mode == "r"
    step = max(1, _VALUES_PER_BLOCK // matrix.shape[1])
    for start in range(0, len(rows), step):
        block = slice(start, min(start + step, len(rows)))
        yield block, matrix[rows[block]]
        if is_mapped and isinstance(matrix.base, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            matrix.base.madvise(mmap.MADV_DONTNEED)
