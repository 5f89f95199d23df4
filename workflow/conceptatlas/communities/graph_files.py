"""The working files between the steps of the first level."""

from pathlib import Path

import numpy as np
from scipy import sparse

from conceptatlas.io.files import written_whole


def save_graph(graph: sparse.csr_array, path: Path) -> None:
    with written_whole(path) as stream:
        sparse.save_npz(stream, graph, compressed=False)


def load_graph(path: Path) -> sparse.csr_array:
    return sparse.csr_array(sparse.load_npz(path))


def save_labels(labels: np.ndarray, path: Path) -> None:
    with written_whole(path) as stream:
        np.save(stream, labels)
