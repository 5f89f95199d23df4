"""word2vec's binary format: a header line, then each token, a space and its float32 values."""

import re
from array import array
from pathlib import Path
from typing import BinaryIO

import numpy as np

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.spelling import from_bytes
from conceptatlas.io.limits import MAX_TOKEN_CHARACTERS, check_shape

_HEADER = re.compile(rb"(\d+) (\d+) ?\r?\n")
_FURTHER_WORD = re.compile(rb"[^\x00-\x20\x7f]* ")
_LONGEST_PHRASE, _BYTES_PER_READ = 256, 2**20
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_TEXT_VECTOR_END = re.compile(rb"[ \t][-+.,\de]+[ \t]+[-+.,\de]+[ \t\r]*(\n|$)", re.IGNORECASE)


def is_word2vec_binary(start: bytes) -> bool:
    """Tell the binary format from the text format, which has the same header."""
    header = _HEADER.match(start)
    if not header:
        return False
    body = start[header.end() :]
    if _TEXT_VECTOR_END.search(body.lstrip(b"\r\n").partition(b"\n")[0]):
        return False
    values = body.partition(b" ")[2][: 4 * int(header[2])]
    return bool(_CONTROL_BYTE.search(values)) or "\ufffd" in values.decode(errors="replace")


def read_word2vec_binary(stream: BinaryIO, path: Path) -> tuple[np.ndarray, list[str]]:
    rows, width = map(int, stream.readline().split())
    check_shape((rows, width), f"{path}, by its header,")
    tokens: list[str] = []
    values = array("f")  # grows with what is there, whatever the header claims
    ahead, place, longest = b"", 0, 4 * width + MAX_TOKEN_CHARACTERS + _LONGEST_PHRASE
    for number in range(1, rows + 1):
        if len(ahead) - place < longest:
            ahead, place = ahead[place:] + stream.read(longest + _BYTES_PER_READ), 0
        start = _start_of_values(ahead, place, width)
        if not 0 < start <= len(ahead) - 4 * width:
            raise ConceptAtlasError(
                f"{path} breaks off at vector {number:,} of the {rows:,} that its header "
                "announces. Fetch the file again."
            )
        # The original tool ends each vector with a line feed; gensim does not.
        tokens.append(from_bytes(ahead[place : start - 1].removeprefix(b"\n")))
        values.frombytes(ahead[start : start + 4 * width])
        place = start + 4 * width
    if (ahead[place:] + stream.read(64)).strip():
        raise ConceptAtlasError(
            f"{path} goes on after the {rows:,} vectors that its header announces. Either the "
            "header is wrong or a token holds a space: save the vectors as text instead."
        )
    return np.frombuffer(values, "<f4").reshape(rows, width), tokens


def _start_of_values(ahead: bytes, place: int, width: int) -> int:
    """They follow the first space, unless they make sense only after a later one: "new york"."""
    first = start = ahead.find(b" ", place, place + MAX_TOKEN_CHARACTERS + 2) + 1
    while word := _FURTHER_WORD.match(ahead, start, first + _LONGEST_PHRASE):
        if _are_values(ahead, start, width):
            return start
        start = word.end()
    return start if start > first > 0 and _are_values(ahead, start, width) else first


def _are_values(ahead: bytes, start: int, width: int) -> bool:
    """Bytes that are read out of step give absurd magnitudes."""
    sizes = np.abs(np.frombuffer(ahead[start : start + 4 * width].ljust(4 * width, b"\xff"), "<f4"))
    with np.errstate(invalid="ignore"):
        return bool(((sizes < 1e4) & ((sizes > 1e-12) | (sizes == 0))).all())


def read_until(stream: BinaryIO, end: bytes) -> bytes | None:
    """Return the bytes before ``end``, or None if it does not come."""
    token = bytearray()
    while (byte := stream.read(1)) != end:
        if not byte or len(token) == MAX_TOKEN_CHARACTERS:
            return None
        token += byte
    return bytes(token)
