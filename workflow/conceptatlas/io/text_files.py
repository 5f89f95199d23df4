"""Opening text as people save it: compressed or not, and with any line ending. Text is UTF-8."""

import io
import json
import logging
import lzma
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import xopen

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.decoding import decoded, not_utf8
from conceptatlas.io.limits import (
    MAX_EMPTY_LINES,
    MAX_LINE_BYTES,
    MAX_ROWS,
    MAX_TOKENIZER_BYTES,
    check_count,
    check_growth,
    check_size,
    check_token,
    most_unpacked,
    read_at_most,
)

logger = logging.getLogger(__name__)

_NOT_UTF8 = re.compile("[\udc80-\udcff]")
_UNPACKED_ON_TRIAL_BELOW = 2**24
_UNREADABLE: tuple[type[Exception], ...] = (OSError, EOFError, UnicodeError, lzma.LZMAError)
_UNREADABLE += tuple(module.error for module in (zlib, xopen.isal_zlib, xopen.zlib_ng) if module)


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """Open ``path``, decompressing it if its first bytes say so."""
    with _decompressed(path) as stream:
        if path.stat().st_size < _UNPACKED_ON_TRIAL_BELOW:  # which holds none of it in memory
            stream.seek(most_unpacked(path))
            check_growth(stream.tell() + 1 if stream.read(1) else 0, path)
            stream.seek(0)
        yield stream


def first_bytes(path: Path, count: int = 2**16) -> bytes:
    with _decompressed(path) as stream:
        return stream.read(count)


@contextmanager
def _decompressed(path: Path) -> Iterator[BinaryIO]:
    try:
        # By its descriptor: xopen would trust the name of a .gz that a browser has unpacked.
        with (
            os.fdopen(os.open(path, os.O_RDONLY), "rb") as raw,
            xopen.xopen(raw, "rb", threads=0) as stream,
        ):
            yield stream
    except _UNREADABLE as error:
        raise ConceptAtlasError(
            f"{path} cannot be read ({error}). Check that the file is complete and readable."
        ) from error


def read_bytes(path: Path, limit: int) -> bytes:
    with open_bytes(path) as stream:
        check_size(path.stat().st_size, path, limit)
        content = read_at_most(stream, limit + 1)
    check_size(len(content), path, limit)
    return content


def numbered_lines(stream: BinaryIO, path: Path) -> Iterator[tuple[int, str]]:
    """Yield each line's number and text, for a file that is too large to decode at once.

    A carriage return ends a line only in a file without line feeds: elsewhere it can be in a token.
    """
    start = stream.read(MAX_LINE_BYTES)
    stream.seek(0)
    ending = "\r" if b"\r" in start and b"\n" not in start else "\n"
    # A strict reader would fail on a whole block of lines, and could not say on which.
    text = io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape", newline=ending)
    empty = 0
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_BYTES), ""), start=1):
        if len(line) == MAX_LINE_BYTES:
            raise ConceptAtlasError(
                f"{path}, line {number}: longer than {MAX_LINE_BYTES:,} characters. "
                "Check that this is a text file with one token per line."
            )
        if (not line.isascii() and _NOT_UTF8.search(line)) or line.count("\0") > 1:
            raise not_utf8(path, number)
        if line.isspace():
            check_count(empty := empty + 1, "empty lines", path, MAX_EMPTY_LINES)
        yield number, line.removesuffix("\n").removesuffix("\r")


def read_token_lines(path: Path, most: int = MAX_ROWS) -> list[str]:
    """Return the lines as they are. ``most`` of them may be filled."""
    lines, filled, size = [], 0, 0
    with open_bytes(path) as stream:
        for number, line in numbered_lines(stream, path):
            check_token(line, f"{path}, line {number}")
            check_count(filled := filled + bool(line.strip()), "tokens", path, most)
            check_size(size := size + len(line), path, MAX_TOKENIZER_BYTES)
            lines.append(line)
    return lines


def read_json(path: Path) -> Any:
    try:
        return json.loads(decoded(read_bytes(path, MAX_TOKENIZER_BYTES), path))
    except (ValueError, RecursionError) as error:
        raise ConceptAtlasError(
            f"{path} is not valid JSON ({error}). Correct or restore the file."
        ) from error


def read_json_object(path: Path) -> dict[str, Any]:
    """Return the mapping in an optional JSON file; an absent file gives an empty one."""
    content = read_json(path) if path.is_file() else {}
    if not isinstance(content, dict):
        raise ConceptAtlasError(f"{path} does not hold a JSON object. Restore the file.")
    return content


def warn_if_not_utf8(tokens: list[str], path: Path) -> None:
    if raw := [place for place, token in enumerate(tokens) if _NOT_UTF8.search(token)]:
        logger.warning(
            "%s: %d tokens are not UTF-8 (the first has id %d). They keep their bytes, and may "
            "match no other model's tokens",
            *(path, len(raw), raw[0]),
        )
