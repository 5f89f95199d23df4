"""Listing the tensors in a safetensors file from its header alone."""

import json
from typing import Any

from conceptatlas.embeddings.tensors import FLOAT_TYPES, Files, StoredTensor, damaged
from conceptatlas.io.limits import MAX_HEADER_BYTES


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
    if start < 0 or (tensor.dtype in FLOAT_TYPES and tensor.byte_count != stop - start):
        raise ValueError(f"the shape of {key} does not match its size")
    return tensor
