"""fastText's model format. A word's vector is the mean of its own row and its n-grams' rows."""

import struct
from array import array
from pathlib import Path
from typing import BinaryIO

import numpy as np

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.core.parallel import kernel
from conceptatlas.embeddings.spelling import from_bytes
from conceptatlas.embeddings.word2vec_binary import read_until
from conceptatlas.io.limits import check_shape

_SUPERVISED = 3
_END_OF_SENTENCE = b"</s>"
_BYTES_PER_READ = 2**24


def read_fasttext_binary(stream: BinaryIO, path: Path) -> tuple[np.ndarray, list[str]]:
    broken = ConceptAtlasError(f"{path} is a damaged or incomplete fastText model. Fetch it again.")

    def unpack(layout: str) -> tuple[int, ...]:
        content = stream.read(struct.calcsize(layout))
        if len(content) < struct.calcsize(layout):
            raise broken
        return struct.unpack(layout, content)

    version, width, model, buckets, shortest, longest = unpack("<4x2i24x4i12x")
    entries, word_count, pruned = unpack("<2i12xq")
    check_shape((word_count, width), path)
    words = []
    for _ in range(entries):
        if (word := read_until(stream, b"\0")) is None:
            raise broken
        words.append(word)
        unpack("<9x")  # its count, and whether it is a label
    words = words[:word_count]  # labels come last
    if pruned >= 0 or unpack("<?")[0]:
        raise ConceptAtlasError(
            f"{path} is a quantised fastText model, which cannot be decoded. "
            "Use the full .bin or the .vec file."
        )
    rows = word_count + buckets
    if unpack("<2q") != (rows, width) or buckets < 0 or len(words) < word_count:
        raise broken
    check_shape((rows, width), path)
    stored = array("B")
    while missing := 4 * rows * width - len(stored):
        if not (chunk := stream.read(min(missing, _BYTES_PER_READ))):
            raise broken
        stored.frombytes(chunk)

    if not buckets or (version == 11 and model == _SUPERVISED):
        longest = 0
    marked = [b"" if word == _END_OF_SENTENCE else b"<" + word + b">" for word in words]
    bounds = np.cumsum([0, *map(len, marked)])
    letters = np.frombuffer(b"".join(marked), np.int8)
    table = np.frombuffer(stored, "<f4").reshape(rows, width)
    return _average_ngrams(table, letters, bounds, shortest, longest), list(map(from_bytes, words))


@kernel
def _average_ngrams(
    table: np.ndarray, letters: np.ndarray, bounds: np.ndarray, shortest: int, longest: int
) -> np.ndarray:
    """``letters`` are signed, since fastText's FNV-1a hash extends the sign of each byte."""
    word_count = len(bounds) - 1
    buckets = len(table) - word_count
    vectors = table[:word_count].copy()
    for word in range(word_count):
        first, end = bounds[word], bounds[word + 1]
        rows = 1
        for start in range(first, end):
            if letters[start] & 0xC0 == 0x80:  # inside a UTF-8 character
                continue
            digest, length = np.int64(2166136261), 0
            for place in range(start, end):
                digest = ((digest ^ np.int64(letters[place])) * 16777619) & 0xFFFFFFFF
                if place + 1 < end and letters[place + 1] & 0xC0 == 0x80:
                    continue
                length += 1
                if length > longest:
                    break
                is_lone_mark = length == 1 and (start == first or place + 1 == end)
                if length >= shortest and not is_lone_mark:
                    vectors[word] += table[word_count + digest % buckets]
                    rows += 1
        vectors[word] /= rows
    return vectors
