"""A tensor's place in a checkpoint file, and reading only its bytes."""

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, Protocol

import numpy as np

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.limits import MAX_HEADER_BYTES

# By safetensors' names. NumPy has no bfloat16, whose bits are the upper half of a float32.
FLOAT_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}
NUMBER_TYPES = FLOAT_TYPES | {"I64": "<i8", "I32": "<i4", "I16": "<i2", "I8": "i1"}
NUMBER_TYPES |= {"U32": "<u4", "U16": "<u2", "U8": "u1"}
_VALUES_PER_READ = 2**22


class Files(Protocol):
    """The files of one checkpoint, on disk or on the hub. ``str()`` says which."""

    names: list[str]

    def open(self, name: str) -> BinaryIO:
        """Return a seekable stream."""


class Folder:
    def __init__(self, path: Path, names: list[str] | None = None) -> None:
        self.path = path
        self.names = names or sorted(file.name for file in path.iterdir() if file.is_file())

    def open(self, name: str) -> BinaryIO:
        return (self.path / name).open("rb")

    def __str__(self) -> str:
        return str(self.path)


@dataclass(frozen=True)
class StoredTensor:
    name: str
    file: str
    dtype: str
    shape: tuple[int, ...]
    # Looked up on demand: in a zip archive on the hub, each tensor's offset costs a request.
    find_offset: Callable[[], int]
    order: str | None = "C"  # "F" by columns, None with gaps
    storage: object = None  # equal for tensors that are tied to the same bytes
    packed_bytes: int | None = None  # of a GGUF tensor, whose dtype is then one of GGUF's
    # What else the table is made of, by role, such as a LoRA's matrices or a further shard.
    companions: dict[str, "StoredTensor"] = field(default_factory=dict)

    @property
    def byte_count(self) -> int:
        if self.packed_bytes is not None:
            return self.packed_bytes
        return math.prod(self.shape) * np.dtype(NUMBER_TYPES[self.dtype]).itemsize


def damaged(files: object, name: str, reason: object) -> ConceptAtlasError:
    return ConceptAtlasError(
        f"{name} in {files} is damaged or incomplete ({reason}). Download or copy it again; "
        "in a git clone, run 'git lfs pull'."
    )


def check_complete(files: Files, tensor: StoredTensor) -> int:
    """Return the tensor's offset, once it is clear that the file holds all of it."""
    offset = tensor.find_offset()
    with files.open(tensor.file) as stream:
        size = stream.seek(0, 2)
    if offset < 0 or offset + tensor.byte_count > size:
        raise damaged(files, tensor.file, f"it ends at byte {size:,}, before {tensor.name} does")
    return offset


def read_tensor(files: Files, tensor: StoredTensor) -> np.ndarray:
    """Return a tensor as float32, with no second copy of it in memory."""
    offset = check_complete(files, tensor)
    values = np.empty(math.prod(tensor.shape), np.float32)
    with files.open(tensor.file) as stream, np.errstate(over="ignore"):
        stream.seek(offset)
        for start, stored in _chunks(stream, np.dtype(NUMBER_TYPES[tensor.dtype]), len(values)):
            if tensor.dtype == "BF16":
                stored = (stored.astype(np.uint32) << 16).view(np.float32)
            values[start : start + len(stored)] = stored
    return np.ascontiguousarray(values.reshape(tensor.shape, order=tensor.order))  # type: ignore


def _chunks(stream: BinaryIO, dtype: np.dtype, total: int) -> Iterator[tuple[int, np.ndarray]]:
    for start in range(0, total, _VALUES_PER_READ):
        count = min(_VALUES_PER_READ, total - start)
        yield start, np.frombuffer(stream.read(count * dtype.itemsize), dtype, count)


def list_safetensors(files: Files, name: str) -> list[StoredTensor]:
    with files.open(name) as stream:
        length = int.from_bytes(stream.read(8), "little")
        if length > MAX_HEADER_BYTES:
            raise damaged(files, name, f"its header claims {length:,} bytes")
        header = stream.read(length)
    try:
        entries = json.loads(header)
        entries.pop("__metadata__", None)
        return [_tensor(key, name, 8 + length, entry) for key, entry in entries.items()]
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise damaged(files, name, f"its header cannot be read: {error}") from error


def _tensor(key: str, file: str, data_start: int, entry: dict[str, Any]) -> StoredTensor:
    start, stop = map(int, entry["data_offsets"])
    shape = tuple(map(int, entry["shape"]))
    tensor = StoredTensor(key, file, str(entry["dtype"]), shape, lambda: data_start + start)
    if start < 0 or (tensor.dtype in NUMBER_TYPES and tensor.byte_count != stop - start):
        raise ValueError(f"the shape of {key} does not match its size")
    return tensor
