"""The result of a search, and its file."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from conceptatlas.io.files import written_whole


class Neighbours(NamedTuple):
    """Each row's nearest other rows, nearest first, with ties going to the lower row.

    A row with too few others ends in index -1 and an infinite distance.
    """

    indices: np.ndarray  # int32
    distances: np.ndarray  # float32, cosine


def no_neighbours(rows: int, count: int) -> Neighbours:
    shape = (rows, count)
    return Neighbours(np.full(shape, -1, np.int32), np.full(shape, np.inf, np.float32))


def save_neighbours(
    neighbours: Neighbours, path: Path, approximation: dict[str, Any] | None = None
) -> None:
    with written_whole(path) as stream:
        np.savez(stream, **neighbours._asdict(), approximation=json.dumps(approximation))


def load_approximation(path: Path) -> dict[str, Any] | None:
    """Return the method and recall of an approximate search, or None for an exact one."""
    with np.load(path) as arrays:
        return json.loads(arrays["approximation"].item())


def load_neighbours(*shards: Path) -> Neighbours:
    """Read a search from its one file, or from those of its shards in their order."""

    def read(path: Path, name: str) -> np.ndarray:
        with np.load(path) as arrays:
            return arrays[name]

    columns = ([read(path, name) for path in shards] for name in Neighbours._fields)
    return Neighbours(*map(np.concatenate, columns))
