"""The extracted vectors on disk: a NumPy file per layer, with a row per occurrence."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from conceptatlas.io.files import written_folder
from conceptatlas.io.tables import with_provenance, write_table

_TOKENS = "tokens.parquet"


def write_vectors(
    batches: Iterable[tuple[np.ndarray, np.ndarray, dict[int, np.ndarray]]],
    count: int,
    folder: Path,
    **facts: Any,
) -> None:
    """Write each batch as it comes, so that memory does not grow with the corpus."""
    token_ids = np.full(count, -1, np.int64)
    files: dict[int, tuple[BinaryIO, int]] = {}
    with written_folder(folder, _TOKENS) as draft, ExitStack() as closing:
        for rows, tokens, by_layer in batches:
            token_ids[rows] = tokens
            runs = np.flatnonzero(np.diff(rows, prepend=-2) != 1)
            for layer, vectors in by_layer.items():
                if layer not in files:
                    file = closing.enter_context((draft / f"layer-{layer}.npy").open("wb"))
                    shape = (count, vectors.shape[1])
                    header = {"descr": "<f4", "fortran_order": False, "shape": shape}
                    np.lib.format.write_array_header_1_0(file, header)
                    files[layer] = file, file.tell()
                stream, start = files[layer]
                for row, run in zip(rows[runs].tolist(), np.split(vectors, runs[1:]), strict=True):
                    stream.seek(start + 4 * row * vectors.shape[1])
                    stream.write(run.astype("<f4").tobytes())
        write_table(with_provenance(pa.table({"token_id": token_ids}), **facts), draft / _TOKENS)


def open_vectors(folder: Path) -> dict[int, np.ndarray]:
    """Return each layer's rows, mapped and not read."""
    files = {int(path.stem.partition("-")[2]): path for path in folder.glob("layer-*.npy")}
    return {layer: np.load(files[layer], mmap_mode="r") for layer in sorted(files)}
