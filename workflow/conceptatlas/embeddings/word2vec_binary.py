"""word2vec's binary format: a header line, then each token, a space and its float32 values."""

import re
from array import array
from pathlib import Path
from typing import BinaryIO

import numpy as np

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.spelling import from_bytes
from conceptatlas.io.limits import MAX_LINE_BYTES, check_shape

_HEADER = re.compile(rb"(\d+) (\d+) ?\r?\n")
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
    for number in range(1, rows + 1):
        token = read_until(stream, b" ")
        vector = stream.read(4 * width)
        if token is None or len(vector) < 4 * width:
            raise ConceptAtlasError(
                f"{path} breaks off at vector {number:,} of the {rows:,} that its header "
                "announces. Fetch the file again."
            )
        # The original tool ends each vector with a line feed; gensim does not.
        tokens.append(from_bytes(token.removeprefix(b"\n")))
        values.frombytes(vector)
    if stream.read(64).strip():
        raise ConceptAtlasError(
            f"{path} goes on after the {rows:,} vectors that its header announces. Either the "
            "header is wrong or a token holds a space: save the vectors as text instead."
        )
    return np.frombuffer(values, "<f4").reshape(rows, width), tokens


def read_until(stream: BinaryIO, end: bytes) -> bytes | None:
    """Return the bytes before ``end``, or None if it does not come."""
    token = bytearray()
    while (byte := stream.read(1)) != end:
        if not byte or len(token) == MAX_LINE_BYTES:
            return None
        token += byte
    return bytes(token)
