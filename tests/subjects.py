"""Models with communities chosen by the test, and references made on the spot."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

from conceptatlas import load_embeddings
from conceptatlas.communities.settings import HierarchySettings
from conceptatlas.communities.tree import tabulate
from conceptatlas.datasets.locations import find_wordnet
from conceptatlas.datasets.reference import reference_table
from conceptatlas.evaluation.labels import carrier_table
from conceptatlas.evaluation.naming import name_table
from conceptatlas.evaluation.numerals import all_labels
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.evaluation.precision import precision_table
from conceptatlas.evaluation.settings import NullSettings

NULL = NullSettings()


def subject(tokens, *levels, vectors=None, **options):
    """Return a model whose levels are the given labellings, at k = 50, 49 and so on."""
    if vectors is None:
        vectors = np.random.default_rng(0).normal(size=(len(tokens), 24))
    model = load_embeddings(vectors, tokens=tokens, **options)
    levels = [np.array(labels) for labels in levels or [[0] * len(model.kept_ids)]]
    settings = HierarchySettings(k=tuple(range(50, 50 - len(levels), -1)))
    return ClusteredEmbeddings(model, tabulate(levels, model.kept_ids, settings, model.provenance))


def reference(labelled, name="own", facet="label", **options):
    """Make a reference from a mapping of each label to its words."""
    entries = [(word, facet, label) for label, words in labelled.items() for word in words]
    return reference_table(name, entries, **options)


def scored(model, *tables, settings=NULL):
    return precision_table(model.partitions, all_labels(tables, model.words), settings)


def by_path(table):
    return {row["community"]: row for row in table.to_pylist()}


def labels_of(table, word):
    rows = table.filter(table["word"].to_numpy() == word).to_pylist()
    return {(row["facet"], row["label"]) for row in rows}


@cache
def wordnet_folder() -> Path:
    return find_wordnet("auto") or pytest.skip("WordNet is not installed")


def named(model, *tables):
    labels = all_labels(tables, model.words)
    return name_table(model, precision_table(model.partitions, labels, NULL), carrier_table(labels))
