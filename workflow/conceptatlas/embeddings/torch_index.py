"""Listing the tensors in a PyTorch file, weights only and without reading their values.

``torch.load`` would fetch all 45 GB of a T5-11B checkpoint for a table of 130 MB. Here the pickle
can name only the few constructors of a state dict, and each is replaced by a plain record, so
nothing from the file is imported or run.
"""

import io
import pickle
import pickletools
import struct
import zipfile
from collections import OrderedDict
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any, BinaryIO, NamedTuple, cast

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.tensors import Files, StoredTensor, damaged
from conceptatlas.io.limits import MAX_HEADER_BYTES, read_at_most

_LEGACY_MAGIC = 0x1950A86A20F9469CFC6C
_MAX_NESTING = 3
# Each member of a zip archive has a header that ends in the lengths of two more fields.
_ZIP_MARK, _ZIP_HEADER = b"PK\x03\x04", struct.Struct("<26xHH")


class _Element(NamedTuple):
    dtype: str
    size: int


_ELEMENTS = {
    "DoubleStorage": _Element("F64", 8),
    "FloatStorage": _Element("F32", 4),
    "HalfStorage": _Element("F16", 2),
    "BFloat16Storage": _Element("BF16", 2),
    "LongStorage": _Element("I64", 8),
    "IntStorage": _Element("I32", 4),
    "ShortStorage": _Element("I16", 2),
    "CharStorage": _Element("I8", 1),
    "ByteStorage": _Element("U8", 1),
    "BoolStorage": _Element("BOOL", 1),
    "ComplexFloatStorage": _Element("C64", 8),
    "QInt8Storage": _Element("QINT8", 1),
    "QUInt8Storage": _Element("QUINT8", 1),
    "QInt32Storage": _Element("QINT32", 4),
    "UntypedStorage": _Element("F8 or another packed type", 1),
}
_TENSOR_BUILDERS = {"_rebuild_tensor_v2", "_rebuild_tensor_v3", "_rebuild_qtensor"}
_PARAMETER_BUILDERS = {"_rebuild_parameter", "_rebuild_parameter_with_state"}
_CONSTANT_PREFIXES = ("float8_", "float4_", "uint", "qint", "quint", "per_tensor_", "per_channel_")


class _Storage(NamedTuple):
    key: str
    element: _Element
    length: int


class _View(NamedTuple):
    storage: _Storage
    start: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class _Copying:
    """A reader that keeps what it has read, and never reserves more than the file holds."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream, self.copy = stream, io.BytesIO()

    def read(self, size: int) -> bytes:
        return self._kept(read_at_most(self.stream, min(size, MAX_HEADER_BYTES)))

    def readline(self) -> bytes:
        return self._kept(self.stream.readline(MAX_HEADER_BYTES))

    def _kept(self, content: bytes) -> bytes:
        if self.copy.tell() + self.copy.write(content) > MAX_HEADER_BYTES:
            raise ValueError("its list of tensors is too large")
        return content


def _checked_pickle(stream: IO[bytes]) -> IO[bytes]:
    """Return the next pickle. Python would allocate whatever a damaged number in it asks for."""
    reader = _Copying(stream)
    for count, (operation, argument, _) in enumerate(pickletools.genops(cast(IO[bytes], reader))):
        if operation.name in ("PUT", "LONG_BINPUT") and cast(int, argument) > count:
            raise ValueError("it refers to more objects than it holds")
    return io.BytesIO(reader.copy.getvalue())


class _WeightsOnly(pickle.Unpickler):
    def __init__(self, stream: IO[bytes], origin: str) -> None:
        super().__init__(_checked_pickle(stream))
        self.origin = origin
        self.storages: dict[str, _Storage] = {}

    def find_class(self, module: str, name: str) -> Any:
        # Each function is made anew, because a pickle can set attributes on what it is handed.
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        if module == "torch._utils" and name in _TENSOR_BUILDERS:
            return lambda storage, start, shape, strides, *_: _View(storage, start, shape, strides)
        if module == "torch._utils" and name in _PARAMETER_BUILDERS:
            return lambda tensor, *_: tensor
        if module in ("torch", "torch.storage") and name in _ELEMENTS:
            return _ELEMENTS[name]
        if module == "torch" and name.startswith(_CONSTANT_PREFIXES):
            return name
        raise ConceptAtlasError(
            f"{self.origin} holds more than weights: it asks for {module}.{name}, and code from "
            "a checkpoint is never run. Save the model's state dict as safetensors."
        )

    def persistent_load(self, pid: Any) -> _Storage:
        _, element, key, _, length, *_ = pid
        return self.storages.setdefault(str(key), _Storage(str(key), element, int(length)))


def list_torch_tensors(files: Files, name: str) -> list[StoredTensor]:
    try:
        with files.open(name) as stream:
            is_zip = stream.read(4) == _ZIP_MARK
            stream.seek(0)
            state, find_storage = (_read_zip if is_zip else _read_legacy)(stream, files, name)
        return [_tensor(key, name, view, find_storage) for key, view in _views(state, "", 0)]
    except ConceptAtlasError:
        raise
    except Exception as error:  # a broken pickle can raise nearly anything
        raise damaged(files, name, error) from error


def _read_zip(stream: BinaryIO, files: Files, name: str) -> tuple[Any, Callable[[str], int]]:
    with zipfile.ZipFile(stream) as archive:
        members = {info.filename.partition("/")[2]: info for info in archive.infolist()}
        if "byteorder" in members and archive.open(members["byteorder"]).read(6) != b"little":
            raise ValueError("it was saved on a big-endian machine")
        state = _WeightsOnly(archive.open(members["data.pkl"]), f"{name} in {files}").load()

    def find_storage(key: str) -> int:
        member = members.get(f"data/{key}")
        if member is None or member.compress_type != zipfile.ZIP_STORED:
            raise damaged(files, name, "the table's bytes are missing or were compressed again")
        with files.open(name) as again:
            again.seek(min(max(member.header_offset, 0), again.seek(0, io.SEEK_END)))
            header = again.read(_ZIP_HEADER.size)
        if len(header) < _ZIP_HEADER.size or not header.startswith(_ZIP_MARK):
            raise damaged(files, name, "the table is not where its directory says")
        return member.header_offset + _ZIP_HEADER.size + sum(_ZIP_HEADER.unpack(header))

    return state, find_storage


def _read_legacy(stream: BinaryIO, files: Files, name: str) -> tuple[Any, Callable[[str], int]]:
    """Read the format before torch 1.6: five pickles, then each storage behind its length."""
    reader = partial(_WeightsOnly, stream, f"{name} in {files}")
    if reader().load() != _LEGACY_MAGIC:
        raise ValueError("it is not a PyTorch checkpoint")
    _protocol, system = reader().load(), reader().load()
    if not system["little_endian"]:
        raise ValueError("it was saved on a big-endian machine")
    state_reader = reader()
    state, keys = state_reader.load(), reader().load()
    offsets, position = {}, stream.tell()
    for storage in (state_reader.storages[key] for key in keys):
        offsets[storage.key] = position + 8
        position += 8 + storage.length * storage.element.size
    if offsets.keys() != state_reader.storages.keys():
        raise ValueError("some tensors have no data")
    return state, offsets.__getitem__


def _views(state: Any, prefix: str, depth: int) -> Iterator[tuple[str, _View]]:
    """Walk a state dict, which training scripts often nest under a key such as "model"."""
    state = {"weight": state} if isinstance(state, _View) else state
    for key, value in state.items():
        if isinstance(value, _View):
            yield f"{prefix}{key}", value
        elif isinstance(value, dict) and depth < _MAX_NESTING:
            yield from _views(value, f"{prefix}{key}.", depth + 1)


def _tensor(key: str, file: str, view: _View, find_storage: Callable[[str], int]) -> StoredTensor:
    storage, start, shape = view.storage, int(view.start), tuple(map(int, view.shape))
    order = "C" if view.strides == (1,) and 0 <= start <= storage.length - shape[0] else None
    if len(shape) == 2 and 0 <= start <= storage.length - shape[0] * shape[1]:
        orders: dict[tuple[int, ...], str] = {(shape[1], 1): "C", (1, shape[0]): "F"}
        order = orders.get(view.strides)
    return StoredTensor(
        name=key,
        file=file,
        dtype=storage.element.dtype,
        shape=shape,
        find_offset=lambda: find_storage(storage.key) + start * storage.element.size,
        order=order,
        storage=(file, view),
    )
