"""The labels that people gave, for the concepts that a study has now."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from conceptatlas.io.files import written_whole
from conceptatlas.layers.answers import Answer, labels_by_subject, with_ancestors

_SCHEMA = pa.schema(
    {"layer": pa.int32(), "concept": pa.int64(), "members_hash": pa.string()}
    | {"label": pa.string(), "labelled_by": pa.list_(pa.string())}
)
_HIERARCHY = pa.schema(
    {"label": pa.string(), "parent": pa.string(), "concepts": pa.int64(), "words": pa.int64()}
)


def label_table(concepts: pa.Table, answers: Sequence[Answer]) -> pa.Table:
    given = labels_by_subject(answers)
    rows = [
        concept | {"label": label, "labelled_by": sorted(people)}
        for concept in concepts.select(["layer", "concept", "members_hash"]).to_pylist()
        for label, people in sorted(given.get(concept["members_hash"], {}).items())
    ]
    return pa.Table.from_pylist(rows, _SCHEMA)


def labels_by_concept(labels: pa.Table) -> dict[int, dict[int, list[str]]]:
    """Return the labels by layer, then by concept."""
    found: dict[int, dict[int, list[str]]] = {}
    for row in labels.to_pylist():
        found.setdefault(row["layer"], {}).setdefault(row["concept"], []).append(row["label"])
    return found


def label_hierarchy(labels: pa.Table, words: pa.Table) -> pa.Table:
    """Return every label and each level above it, with how many concepts and words lie under it."""
    by_word: dict[tuple[int, int], list[str]] = {}
    for row in words.select(["sentence", "position", "labels"]).to_pylist():
        by_word.setdefault((row["sentence"], row["position"]), []).extend(row["labels"])
    by_concept = [names for layer in labels_by_concept(labels).values() for names in layer.values()]
    concepts, occurrences = (
        Counter(level for names in groups for level in set().union(*map(with_ancestors, names)))
        for groups in (by_concept, by_word.values())
    )
    rows = [
        {"label": label, "parent": label.rpartition(":")[0] or None}
        | {"concepts": concepts[label], "words": occurrences[label]}
        for label in sorted(concepts)
    ]
    return pa.Table.from_pylist(rows, _HIERARCHY)


def write_sentences(sentences: list[list[str]], words: pa.Table, path: Path) -> None:
    """Write each sentence that has a label, with a list of labels for every word."""
    labelled: dict[int, list[set[str]]] = {}
    for word in words.select(["sentence", "position", "labels"]).to_pylist():
        word_labels = labelled.setdefault(
            word["sentence"], [set() for _ in sentences[word["sentence"]]]
        )
        word_labels[word["position"]].update(word["labels"])
    with written_whole(path) as stream:
        for row, labels in labelled.items():
            line = {"sentence": row, "words": sentences[row], "labels": [*map(sorted, labels)]}
            stream.write(f"{json.dumps(line)}\n".encode())
