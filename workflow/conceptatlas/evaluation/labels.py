"""A reference's labels, laid over one model's tokens."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, hstack

from conceptatlas.datasets.reference import OVERALL
from conceptatlas.evaluation.words import Words
from conceptatlas.io.tables import provenance, with_provenance

LABEL = ["reference", "facet", "label"]


@dataclass(frozen=True, eq=False)
class Labels:
    """Only labels that some token carries are listed, sorted by facet and label."""

    reference: dict[str, Any]  # the name, the source, and how words are matched
    names: list[tuple[str, str]]  # a facet and a label for each column
    tokens: csr_array  # a row per kept token, with a one for each of its labels


def label_tokens(reference: pa.Table, words: Words) -> Labels:
    facts = provenance(reference)["reference"]
    word, facet, label = (
        reference[name].combine_chunks().dictionary_encode() for name in ("word", "facet", "label")
    )
    spelt = [
        (row, index)
        for index, text in enumerate(word.dictionary.to_pylist())
        for row in words.spelling(text, facts["case"], facts["pieces"])
    ]
    facets, labels = facet.dictionary.to_pylist(), label.dictionary.to_pylist()
    pairs, columns = np.unique(
        facet.indices.to_numpy().astype(np.int64) * len(labels) + label.indices.to_numpy(),
        return_inverse=True,
    )
    names = [(facets[pair // len(labels)], labels[pair % len(labels)]) for pair in pairs.tolist()]
    word_count = len(word.dictionary)
    of_token = incidence(spelt, (len(words.texts), word_count))
    of_word = incidence(np.c_[word.indices.to_numpy(), columns], (word_count, len(names)))
    return _tidy(facts, names, of_token @ of_word)


def computed_labels(name: str, facet: str, labels: list[str | None]) -> Labels:
    """Return a reference that follows from the tokens themselves: a label or None for each."""
    names = sorted({label for label in labels if label})
    pairs = [(row, names.index(label)) for row, label in enumerate(labels) if label]
    tokens = incidence(pairs, (len(labels), len(names)))
    return _tidy({"name": name}, [(facet, label) for label in names], tokens)


def either(first: Labels, second: Labels) -> Labels:
    """Return the tokens that are in one of two references, as the paper's table 7 counts them."""
    name = f"{first.reference['name']}_or_{second.reference['name']}"
    is_known = np.diff(hstack([first.tokens, second.tokens], format="csr").indptr) > 0
    return computed_labels(name, OVERALL, ["name or place" if row else None for row in is_known])


def incidence(pairs: Iterable[tuple[int, int]] | np.ndarray, shape: tuple[int, int]) -> csr_array:
    rows, columns = np.asarray(pairs, np.int64).reshape(-1, 2).T
    return csr_array((np.ones(len(rows), np.int32), (rows, columns)), shape=shape)


def _tidy(facts: dict[str, Any], names: list[tuple[str, str]], counts: csr_array) -> Labels:
    used = np.array(sorted(np.unique(counts.indices), key=names.__getitem__), np.int64)
    tokens = (counts[:, used] > 0).astype(np.int32)
    return Labels(facts, [names[column] for column in used], tokens)


def carrier_table(references: Sequence[Labels]) -> pa.Table:
    """Return a row per label, with the ``rows`` of the kept tokens that carry it."""
    names = [(labels.reference["name"], *name) for labels in references for name in labels.names]
    by_label = hstack([labels.tokens for labels in references], format="csc")
    rows = pa.ListArray.from_arrays(by_label.indptr, by_label.indices.astype(np.int32))
    columns = {
        key: pa.array([name[at] for name in names], pa.string()) for at, key in enumerate(LABEL)
    }
    return with_provenance(pa.table(columns | {"rows": rows}))


def carriers_of(
    carriers: pa.Table, labelled: pa.Table, tokens: int
) -> tuple[csr_array, np.ndarray]:
    """Return a row of flags per token, and in it the column for each row of ``labelled``."""
    rows = carriers["rows"].combine_chunks()
    pairs = np.c_[rows.flatten().to_numpy(), pc.list_parent_indices(rows).to_numpy()]
    known, wanted = (
        pc.binary_join_element_wise(*table.select(LABEL).columns, "\0")
        for table in (carriers, labelled)
    )
    columns = pc.index_in(wanted, known.combine_chunks()).to_numpy()
    return incidence(pairs, (tokens, len(carriers))), columns
