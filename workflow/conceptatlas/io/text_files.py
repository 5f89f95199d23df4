"""Opening text as people save it: compressed or not, with any byte order mark or line ending."""

import codecs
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

from bs4.dammit import EncodingDetector
from xopen import xopen

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.limits import MAX_LINE_BYTES, MAX_TOKENIZER_BYTES, read_at_most

logger = logging.getLogger(__name__)

_NOT_UTF8 = re.compile("[\udc80-\udcff]")
UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """Open ``path``, decompressing it if its first bytes say so."""
    try:
        # By its descriptor: xopen would trust the name of a .gz that a browser has unpacked.
        with (
            os.fdopen(os.open(path, os.O_RDONLY), "rb") as raw,
            xopen(raw, "rb", threads=0) as stream,
        ):
            yield stream
    except (OSError, EOFError, UnicodeError, zlib.error, lzma.LZMAError) as error:
        raise ConceptAtlasError(
            f"{path} cannot be read ({error}). Check that the file is complete and readable."
        ) from error


def peek(stream: BinaryIO, size: int) -> bytes:
    """Return the first bytes of ``stream``, and leave it at its start."""
    start = stream.read(size)
    stream.seek(0)
    return start


def numbered_lines(stream: BinaryIO, path: Path) -> Iterator[tuple[int, str]]:
    """Yield each line's number and text. Bytes that are not UTF-8 survive as surrogates.

    A carriage return ends a line only in a file without line feeds: elsewhere it can be in a token.
    """
    start = peek(stream, MAX_LINE_BYTES)
    ending = "\r" if b"\r" in start and b"\n" not in start else "\n"
    unmarked, encoding = EncodingDetector.strip_byte_order_mark(start)
    stream.seek(len(start) - len(unmarked))
    text = io.TextIOWrapper(stream, encoding or "utf-8", "surrogateescape", newline=ending)
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_BYTES), ""), start=1):
        if len(line) == MAX_LINE_BYTES:
            raise ConceptAtlasError(
                f"{path}, line {number}: longer than {MAX_LINE_BYTES:,} characters. "
                "Check that this is a text file with one token per line."
            )
        yield number, line.removesuffix("\n").removesuffix("\r")


def read_lines(path: Path) -> list[str]:
    check_size(path)
    with open_bytes(path) as stream:
        lines = [line for _, line in numbered_lines(stream, path)]
    warn_if_not_utf8(lines, path)
    return lines


def read_json(path: Path) -> Any:
    check_size(path)
    with open_bytes(path) as stream:
        try:
            return json.loads(read_at_most(stream, MAX_TOKENIZER_BYTES))
        except (ValueError, RecursionError) as error:
            raise ConceptAtlasError(
                f"{path} is not valid JSON ({error}). Restore the file, or save it again as UTF-8."
            ) from error


def read_json_object(path: Path) -> dict[str, Any]:
    """Return the mapping in an optional JSON file; an absent file gives an empty one."""
    content = read_json(path) if path.is_file() else {}
    if not isinstance(content, dict):
        raise ConceptAtlasError(f"{path} does not hold a JSON object. Restore the file.")
    return content


def check_size(path: Path) -> None:
    if path.stat().st_size > MAX_TOKENIZER_BYTES:
        raise ConceptAtlasError(
            f"{path} is larger than {MAX_TOKENIZER_BYTES:,} bytes, the limit for a tokenizer or "
            "token list. Check that it is the right file."
        )


def warn_if_not_utf8(tokens: list[str], path: Path) -> None:
    if raw := [place for place, token in enumerate(tokens) if _NOT_UTF8.search(token)]:
        logger.warning(
            "%s: %d tokens are not UTF-8 (the first has id %d). Their bytes are kept as they are; "
            "if the file has another encoding, convert it, or they match no other model's tokens",
            *(path, len(raw), raw[0]),
        )
