"""Recognising a vector file by its first bytes, whatever its name."""

import logging
import re
from pathlib import Path

import numpy as np

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.embeddings.vector_tables import Read, frame_of, table_vectors
from conceptatlas.embeddings.vector_text import IsTable, read_text_vectors
from conceptatlas.embeddings.word2vec_binary import is_word2vec_binary, read_word2vec_binary
from conceptatlas.io.limits import MAX_ROWS, MAX_VECTOR_TABLE_BYTES
from conceptatlas.io.sheets import Row, table_rows
from conceptatlas.io.text_files import (
    first_bytes,
    numbered_lines,
    open_bytes,
    warn_if_not_utf8,
)
from conceptatlas.io.typed_tables import form_of, json_mapping, read_arrow

logger = logging.getLogger(__name__)

_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
_OTHER_FORMATS = (
    (rb"GGUF", "a compressed GGUF file. Unpack it"),
    (rb"\x93NUMPY", "a NumPy matrix. Give it the suffix .npy, uncompressed"),
    (
        rb"\x80[\x02-\x05]",
        "a pickle, which is never loaded. For a PyTorch checkpoint, give it the suffix .pt; "
        "for gensim's vectors, pass the loaded object, or write them with save_word2vec_format",
    ),
    (rb"(?s).{4}\x00{4}\{", "a safetensors file. Give it that suffix, uncompressed"),
    (rb"version https://git-lfs", "a Git LFS pointer. Run 'git lfs pull'"),
)
_SUMMARY = re.compile(r"(grand )?totals?|sum|average|mean", re.IGNORECASE)


def read_vector_file(path: Path, settings: SourceSettings) -> Read:
    """Return the matrix, and the tokens if the file has them."""
    start = first_bytes(path)
    for pattern, description in _OTHER_FORMATS:
        if re.match(pattern, start):
            raise ConceptAtlasError(f"{path} is {description}.")
    # With a list of tokens, the columns' options are that list's.
    columns = settings.model_copy(update={"token_column": None}) if settings.tokens else settings
    if form_of(path) != "text":
        return without_total(*_read_table(path, columns), path)
    try:
        return _read_stream(path, start, columns)
    except IsTable as found:
        return without_total(*_read_table(path, columns, found.separator), path)


def without_total(vectors: np.ndarray, tokens: list[str | None] | None, origin: object) -> Read:
    """Leave out a last row that a spreadsheet has computed from the others."""
    if not tokens or len(tokens) < 3:
        return vectors, tokens
    with np.errstate(all="ignore"):
        sums, last = vectors[:-1].sum(axis=0, dtype=np.float64), vectors[-1]
        is_named = _SUMMARY.fullmatch((tokens[-1] or "").strip(" :"))
        for summary in (sums, sums / (len(tokens) - 1))[: 2 if is_named else 1]:
            is_near = np.abs(last - summary) <= 0.01 * np.abs(summary).max()
            if summary.any() and is_near.all() and (is_named or len(last) > 4):
                logger.warning("%s: the last row, %r, is skipped as a total", origin, tokens[-1])
                return vectors[:-1], tokens[:-1]
    return vectors, tokens


def _read_stream(path: Path, start: bytes, settings: SourceSettings) -> Read:
    with open_bytes(path) as stream:
        if start.startswith(_FASTTEXT_MAGIC):
            # Imported here because it needs numba, which takes half a second to load.
            from conceptatlas.embeddings.fasttext_binary import read_fasttext_binary

            vectors, tokens = read_fasttext_binary(stream, path)
        elif is_word2vec_binary(start):
            vectors, tokens = read_word2vec_binary(stream, path)
        elif start[:64].count(b"\0") > 8:
            raise ConceptAtlasError(
                f"{path} is neither UTF-8 text nor a word2vec or current fastText binary. "
                "Save the vectors as UTF-8 text."
            )
        else:
            vectors, listed = read_text_vectors(numbered_lines(stream, path), path, settings)
            return without_total(vectors, [*listed] if listed else None, path)
    warn_if_not_utf8(tokens, path)
    return vectors, [*tokens]


def _read_table(path: Path, settings: SourceSettings, separator: str | None = None) -> Read:
    if form_of(path) == "arrow":
        return table_vectors(read_arrow(path, MAX_VECTOR_TABLE_BYTES), settings, path)
    by_token = json_mapping(path, MAX_VECTOR_TABLE_BYTES) or {}
    if by_token and all(
        type(vector) is list and str not in map(type, vector[:1]) for vector in by_token.values()
    ):
        pairs: list[Row] = [(0, ["token", "vector"]), *enumerate(map(list, by_token.items()), 1)]
        return table_vectors(frame_of(iter(pairs), path), settings, path)
    options = {"limit": MAX_VECTOR_TABLE_BYTES, "most_rows": MAX_ROWS}
    rows = table_rows(path, settings.sheet, separator=separator, **options)
    return table_vectors(frame_of(rows, path), settings, path)
