"""What the searches in narrow numbers share. They only screen: float32 settles the survivors."""

from typing import Protocol

import numpy as np
from numba.core.registry import cpu_target

PANEL = 32  # the rows that are multiplied side by side


class RoundedRows(Protocol):
    """Unit rows whose products stand for their similarities, within proven bounds.

    Attributes:
        excess: The most by which a product lies above the similarity.
        error: The most by which it lies below.
    """

    excess: float
    error: float

    def spare(self, count: int) -> int:
        """Return how many more than ``count`` candidates usually prove a row's neighbours."""

    def multiply(self, rows: slice, columns: slice, tile: np.ndarray) -> None:
        """Fill ``tile``, whose sides are those of the two slices, rounded up to whole panels."""


def compiles_for(feature: str) -> bool:
    return f"+{feature}" in cpu_target.target_context.codegen().magic_tuple()[2].split(",")


def aligned(shape: tuple[int, int]) -> np.ndarray:
    """Return zeros of 16 bits that start a cache line. A load across two is half as fast."""
    room = np.zeros(shape[0] * shape[1] + 32, np.uint16)
    return room[-room.ctypes.data % 64 // 2 :][: shape[0] * shape[1]].reshape(shape)
