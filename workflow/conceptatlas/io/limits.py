"""Limits of size, checked before anything is allocated."""

from typing import IO

from conceptatlas.core.errors import ConceptAtlasError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 65_536
MAX_VALUES = 2**34
MAX_HEADER_BYTES = 100 * 2**20
MAX_TOKENIZER_BYTES = 2**30
MAX_LINE_BYTES = 4 * 2**20
_BYTES_PER_READ = 2**22


def check_shape(shape: tuple[int, ...], origin: object) -> None:
    if len(shape) != 2 or shape[0] < 1 or shape[1] < 2:
        raise ConceptAtlasError(
            f"{origin} has the shape {shape}. An embedding table needs one row per token and at "
            "least two columns."
        )
    rows, columns = shape
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_VALUES:
        raise ConceptAtlasError(
            f"{origin} claims {rows:,} rows of {columns:,} values. The limits are {MAX_ROWS:,} "
            f"rows, {MAX_COLUMNS:,} columns and {MAX_VALUES:,} values. Check that the file is "
            "intact, or use a part of it."
        )


def read_at_most(stream: IO[bytes], limit: int) -> bytes:
    """A plain read would reserve all of ``limit`` first, which a login node may not allow."""
    content = bytearray()
    while chunk := stream.read(min(_BYTES_PER_READ, limit - len(content))):
        content += chunk
    return bytes(content)
