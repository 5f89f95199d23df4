"""An embedding matrix with its token table, and the reasons to set a row aside."""

import hashlib
import logging
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.spelling import BYTE_FALLBACK, Token, Vocabulary, from_bytes, readable
from conceptatlas.io.files import written_whole
from conceptatlas.io.tables import provenance, read_table, with_provenance, write_table

logger = logging.getLogger(__name__)

_SCHEMA = pa.schema(
    {
        "token_id": pa.int64(),
        "token": pa.string(),
        "bytes": pa.binary(),
        "text": pa.string(),
        "word_start": pa.bool_(),
        "excluded": pa.string(),
    }
)
_ROWS_PER_CHECK = 4096

TokenKey = tuple[bytes, bool]
"""A token's bytes, and whether it starts a word."""


@dataclass(frozen=True, repr=False, eq=False)
class Embeddings:
    """One model's input embeddings.

    Attributes:
        vectors: float32, as stored and not normalised; row i belongs to ``token_id`` i.
        tokens: ``token_id``, ``token``, ``bytes``, ``text``, ``word_start`` and ``excluded``.
    """

    vectors: np.ndarray
    tokens: pa.Table

    @property
    def kept_ids(self) -> np.ndarray:
        """The ids of the tokens that were not set aside, in rising order."""
        return np.flatnonzero(self.tokens["excluded"].is_null().to_numpy())

    @property
    def provenance(self) -> dict[str, Any]:
        """The source, revision, tensor and checksum of these embeddings."""
        return provenance(self.tokens).get("model", {})

    def __repr__(self) -> str:
        rows, columns = self.vectors.shape
        return f"<Embeddings: {rows:,} rows of {columns:,}, {len(self.kept_ids):,} kept>"


def assemble(
    vectors: np.ndarray,
    vocabulary: Vocabulary,
    model: dict[str, Any],
    *,
    keep_special: bool = False,
    allowed: set[TokenKey] | None = None,
) -> Embeddings:
    """Build the token table. Every row and every token gets a line, kept or with a reason."""
    _check_fit(len(vectors), vocabulary, model["source"])
    tokens = vocabulary + [None] * (len(vectors) - len(vocabulary))
    faults, checksum = _inspect(vectors)
    faults += ["no_row"] * (len(tokens) - len(vectors))

    def reason(token: Token | None, fault: str | None) -> str | None:
        if token is None:
            return "padding"
        if token.role == "reserved" or (token.role == "special" and not keep_special):
            return token.role
        if fault is None and allowed is not None:
            return None if (token.content, token.word_start) in allowed else "restricted"
        return fault

    reasons = [reason(token, fault) for token, fault in zip(tokens, faults, strict=True)]
    counts = Counter(reasons)
    kept = counts.pop(None, 0)
    summary = ", ".join(f"{count:,} {name}" for name, count in sorted(counts.items())) or "none"
    if not kept:
        raise ConceptAtlasError(
            f"No token of {model['source']} is left (set aside: {summary}). "
            "Check the tensor, the tokens and 'restrict_to'."
        )
    logger.info("kept %s tokens; set aside: %s", f"{kept:,}", summary)
    columns = [
        np.arange(len(tokens)),
        [token and token.spelling for token in tokens],
        [token and token.content for token in tokens],
        [token and readable(token.content) for token in tokens],
        [token and token.word_start for token in tokens],
        reasons,
    ]
    facts = {**model, "shape": vectors.shape, "sha256": checksum, "keep_special": keep_special}
    return Embeddings(vectors, with_provenance(pa.table(columns, schema=_SCHEMA), model=facts))


def save_embeddings(embeddings: Embeddings, vectors: Path, tokens: Path) -> None:
    with written_whole(vectors) as stream:
        np.save(stream, embeddings.vectors)
    write_table(embeddings.tokens, tokens)


def open_embeddings(vectors: Path, tokens: Path) -> Embeddings:
    """Open what `save_embeddings` wrote. The matrix stays on disk until its rows are used."""
    try:
        return Embeddings(np.load(vectors, mmap_mode="r"), read_table(tokens))
    except (OSError, ValueError, EOFError) as error:
        raise ConceptAtlasError(
            f"{vectors} cannot be read ({error}). Delete it and run the workflow again."
        ) from error


def _check_fit(rows: int, vocabulary: Vocabulary, source: str) -> None:
    """Tokenizers often name more special or added tokens than there are rows, but no others."""
    rowless = sum(1 for token in vocabulary[rows:] if token and not (token.role or token.is_added))
    if rowless > max(8, rows // 100):
        raise ConceptAtlasError(
            f"The table of {source} has {rows:,} rows for {len(vocabulary):,} tokens, so they do "
            "not belong together. Set 'tensor' to the input table, or 'tokens' to its tokenizer."
        )
    if rows > 2 * len(vocabulary):
        logger.warning(
            "%s has %d rows but only %d tokens: check that the tokenizer belongs to this model",
            *(source, rows, len(vocabulary)),
        )


def _inspect(vectors: np.ndarray) -> tuple[list[str | None], str]:
    """Return what is wrong with each row, if anything, and the SHA-256 of all the values."""
    faults = np.full(len(vectors), None)
    checksum = hashlib.sha256()
    for start in range(0, len(vectors), _ROWS_PER_CHECK):
        rows = slice(start, start + _ROWS_PER_CHECK)
        faults[rows][~vectors[rows].any(axis=1)] = "zero"
        faults[rows][~np.isfinite(vectors[rows]).all(axis=1)] = "non_finite"
        checksum.update(np.ascontiguousarray(vectors[rows]).data)
    return faults.tolist(), checksum.hexdigest()


def kept_keys(tokens: pa.Table) -> dict[TokenKey, int]:
    """Map each kept token's key to its id.

    Where tokens share a key, an ordinary one wins over a byte fallback, and then the lowest id.
    """
    kept = tokens.filter(tokens["excluded"].is_null())
    columns = (kept[name].to_pylist() for name in ("token_id", "token", "bytes", "word_start"))
    ordinary: dict[TokenKey, int] = {}
    fallback: dict[TokenKey, int] = {}
    for token_id, spelling, content, word_start in zip(*columns, strict=True):
        is_fallback = len(content) <= 1 and BYTE_FALLBACK.fullmatch(spelling)
        (fallback if is_fallback else ordinary).setdefault((content, word_start), token_id)
    return fallback | ordinary


def _caseless(ids: dict[TokenKey, int]) -> dict[TokenKey, int]:
    """Of the spellings of a word, the lowest id stands for all. It is as a rule the commonest."""
    by_id = sorted(ids.items(), key=lambda entry: entry[1], reverse=True)
    return {
        (from_bytes(content).lower().encode("utf-8", "surrogateescape"), word_start): token_id
        for (content, word_start), token_id in by_id
    }


def shared_ids(
    first: pa.Table, second: pa.Table, *, ignore_case: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Return the ids, in each model, of the tokens that both have kept.

    They are ordered by key, so that ties between neighbours favour neither model's numbering.
    """
    first_ids, second_ids = kept_keys(first), kept_keys(second)
    if ignore_case:
        first_ids, second_ids = _caseless(first_ids), _caseless(second_ids)
    shared = sorted(first_ids.keys() & second_ids.keys())
    return (
        np.array([first_ids[key] for key in shared], np.int64),
        np.array([second_ids[key] for key in shared], np.int64),
    )
