"""Limits of size, checked before anything is allocated."""

from pathlib import Path
from typing import IO

from conceptatlas.core.errors import ConceptAtlasError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 65_536
MAX_VALUES = 2**34
MAX_HEADER_BYTES = 100 * 2**20
MAX_TOKENIZER_BYTES = 2**30
MAX_LINE_BYTES = 4 * 2**20
MAX_TOKEN_CHARACTERS = 4096
MAX_BYTES = 256 * 2**20  # of a data file
MAX_BENCHMARK_BYTES = 2**30  # MNLI's training file has 0.4 of that
MAX_VECTOR_TABLE_BYTES = 2**33
MAX_TABLE_ROWS = 4_000_000
MAX_EMPTY_LINES = 2**21  # twice a spreadsheet's rows
# Real text packs to a twentieth at best, and a run of one line to a thousandth.
_MOST_GROWTH, _ALWAYS_UNPACKED = 200, 2**25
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


def check_size(size: int, path: Path, limit: int) -> None:
    if size > limit:
        raise ConceptAtlasError(
            f"{path} holds more than {limit:,} bytes, the limit for such a file. "
            "Check that it is the right file, or split it."
        )


def check_count(count: int, what: str, path: Path, limit: int) -> None:
    if count > limit:
        raise ConceptAtlasError(
            f"{path} has more than {limit:,} {what}, the limit for such a file. "
            "Check that it is the right file, or use a part of it."
        )


def check_token(token: str | bytes, where: object) -> None:
    if len(token) > MAX_TOKEN_CHARACTERS:
        raise ConceptAtlasError(
            f"{where}: a token is longer than {MAX_TOKEN_CHARACTERS:,} characters, the limit. "
            "Shorten it, or check that this is the right file."
        )


def most_unpacked(path: Path) -> int:
    return max(_ALWAYS_UNPACKED, _MOST_GROWTH * path.stat().st_size)


def check_growth(unpacked: int, path: Path) -> None:
    if unpacked > most_unpacked(path):
        raise ConceptAtlasError(
            f"{path} unpacks to more than {_MOST_GROWTH} times its size, the limit for a packed "
            "file. Check that it is the right file. If it is, save it without compression."
        )


def read_at_most(stream: IO[bytes], limit: int) -> bytes:
    """A plain read would reserve all of ``limit`` first, which a login node may not allow."""
    content = bytearray()
    while chunk := stream.read(min(_BYTES_PER_READ, limit - len(content))):
        content += chunk
    return bytes(content)
