"""The concepts of all layers as tables, and the hash that ties a concept to its members."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.io.tables import provenance, with_provenance

_WORDS_SHOWN = 12


def members_key(members: Iterable[str]) -> str:
    """Return a hash that depends on the members alone: not on their order, the model or the run."""
    return hashlib.sha256(json.dumps(sorted(members)).encode()).hexdigest()[:32]


def occurrence_names(corpus: pa.Table, occurrences: pa.Table) -> np.ndarray:
    """Name each occurrence by its sentence's text and its place there."""
    sentences = [
        hashlib.sha256(json.dumps(words).encode()).hexdigest()[:16]
        for words in corpus["words"].to_pylist()
    ]
    places = zip(*occurrences.select(["sentence", "position"]).to_pydict().values(), strict=True)
    return np.array([f"{sentences[sentence]}:{position}" for sentence, position in places], object)


def concept_rows(
    labels: np.ndarray, siblings: np.ndarray, words: np.ndarray, names: np.ndarray
) -> pa.Table:
    members = groups_of(labels)
    counted = [Counter(words[rows]) for rows in members]
    columns = {
        "concept": np.arange(len(members)),
        "size": [len(rows) for rows in members],
        "distinct_words": [len(counts) for counts in counted],
        "words": [[word for word, _ in counts.most_common(_WORDS_SHOWN)] for counts in counted],
        "sibling": siblings,
        "members_hash": [members_key(names[rows]) for rows in members],
    }
    return pa.table(columns)


def groups_of(labels: np.ndarray) -> list[np.ndarray]:
    return np.split(np.argsort(labels, kind="stable"), np.bincount(labels).cumsum()[:-1])


def labels_by_layer(members: pa.Table) -> dict[int, np.ndarray]:
    """Return each layer's concept for every occurrence."""
    layers = members["layer"].unique().to_pylist()
    return dict(zip(layers, members["concept"].to_numpy().reshape(len(layers), -1), strict=True))


def of_layer(table: pa.Table, layer: int) -> pa.Table:
    return table.filter(pc.field("layer") == layer)


def by_layer(tables: dict[int, pa.Table]) -> pa.Table:
    """Join one table per layer."""
    return pa.concat_tables(
        table.add_column(0, "layer", pa.array(np.full(len(table), layer, np.int32)))
        for layer, table in tables.items()
    )


def derived(table: pa.Table, source: pa.Table, **settings: Any) -> pa.Table:
    """Give ``table`` the provenance of what it was made from, and its own step's settings."""
    facts = provenance(source)
    return with_provenance(table, **facts | {"settings": facts["settings"] | settings})
