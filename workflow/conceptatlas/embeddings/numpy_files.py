"""Matrices in NumPy's .npy and .npz files, which are never unpickled."""

import math
import zipfile
from pathlib import Path
from typing import IO

import numpy as np

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.limits import MAX_TOKENIZER_BYTES, check_shape

_TOKEN_ARRAYS = ("tokens", "words", "vocab")


def read_numpy_file(path: Path, tensor: str | None) -> tuple[np.ndarray, list[str] | None]:
    """Return the matrix, and the tokens if an archive holds an array of them."""
    try:
        if path.suffix.lower() == ".npz":
            return _read_archive(path, tensor)
        if tensor is not None:
            raise ConceptAtlasError(f"{path} holds a single array. Remove 'tensor'.")
        return as_matrix(np.lib.format.open_memmap(path, mode="r"), path), None
    except (ConceptAtlasError, MemoryError):
        raise
    except Exception as error:  # NumPy and zipfile have a dozen kinds for a damaged header
        raise ConceptAtlasError(
            f"{path} cannot be read ({error}). Save an array of numbers with numpy.save; "
            "pickled objects are never loaded."
        ) from error


def as_matrix(values: np.ndarray, origin: object) -> np.ndarray:
    """Return ``values`` as a float32 table."""
    check_shape(values.shape, origin)
    if values.dtype.kind not in "fiu" or values.dtype.itemsize == 1:
        raise ConceptAtlasError(
            f"{origin} holds {values.dtype} values. If they are quantised, undo that first; "
            "otherwise convert them with .astype('float32')."
        )
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(values, np.float32)


def _read_archive(path: Path, tensor: str | None) -> tuple[np.ndarray, list[str] | None]:
    with zipfile.ZipFile(path) as archive:
        members = {name[:-4]: name for name in archive.namelist() if name.endswith(".npy")}
        headers = {name: _header(archive.open(member)) for name, member in members.items()}
        matrices = [name for name, (shape, _) in headers.items() if len(shape) == 2]
        if tensor not in matrices and (tensor is not None or len(matrices) != 1):
            raise ConceptAtlasError(
                f"Set 'tensor' to the matrix to use in {path}. It has: "
                f"{', '.join(matrices) or 'no two-dimensional array'}."
            )

        def read(name: str) -> np.ndarray:
            shape, dtype = headers[name]
            if math.prod(shape) * dtype.itemsize > archive.getinfo(members[name]).file_size:
                raise ValueError(f"{name} is shorter than its header claims")
            return np.lib.format.read_array(archive.open(members[name]), allow_pickle=False)

        name = tensor or matrices[0]
        check_shape(headers[name][0], path)
        listed = [
            key
            for key in _TOKEN_ARRAYS
            if key in headers
            and headers[key][1].kind == "U"
            and archive.getinfo(members[key]).file_size <= 8 * MAX_TOKENIZER_BYTES
        ]
        return as_matrix(read(name), path), read(listed[0]).ravel().tolist() if listed else None


def _header(stream: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    if np.lib.format.read_magic(stream) == (1, 0):
        shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    else:
        shape, _, dtype = np.lib.format.read_array_header_2_0(stream)
    return shape, dtype
