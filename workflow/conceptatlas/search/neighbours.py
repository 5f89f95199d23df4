"""The result of a search, and its file."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from conceptatlas.files import written_whole


class Neighbours(NamedTuple):
    """Each row's nearest other rows, nearest first, with ties going to the lower row.

    A row with too few others ends in index -1 and an infinite distance.
    """

    indices: np.ndarray  # int32
    distances: np.ndarray  # float32, cosine


def no_neighbours(rows: int, count: int) -> Neighbours:
    shape = (rows, count)
    return Neighbours(np.full(shape, -1, np.int32), np.full(shape, np.inf, np.float32))


def save_neighbours(neighbours: Neighbours, path: Path) -> None:
    with written_whole(path) as stream:
        np.savez(stream, indices=neighbours.indices, distances=neighbours.distances)


def load_neighbours(path: Path) -> Neighbours:
    with np.load(path) as arrays:
        return Neighbours(arrays["indices"], arrays["distances"])
