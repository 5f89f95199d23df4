"""Matching tokens across tokenizers, by their bytes and whether they start a word."""

import numpy as np
import pyarrow as pa

from conceptatlas.embeddings.spelling import BYTE_FALLBACK
from conceptatlas.embeddings.table import TokenKey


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


def shared_ids(first: pa.Table, second: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """Return the ids, in each model, of the tokens that both have kept.

    They are ordered by key, so that ties between neighbours favour neither model's numbering.
    """
    first_ids, second_ids = kept_keys(first), kept_keys(second)
    shared = sorted(first_ids.keys() & second_ids.keys())
    return (
        np.array([first_ids[key] for key in shared], np.int64),
        np.array([second_ids[key] for key in shared], np.int64),
    )
