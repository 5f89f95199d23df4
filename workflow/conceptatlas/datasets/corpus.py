"""A corpus as one table: sentences of words, with a column for each kind of tag that it has."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from conceptatlas.datasets.benchmarks import data_facts, spread_over
from conceptatlas.datasets.catalogue import data_file
from conceptatlas.datasets.tagged import read_corpus
from conceptatlas.io.tables import with_provenance

logger = logging.getLogger(__name__)


def corpus_table(
    role: str, files: Sequence[dict[str, Any]], max_sentences: int | None = None
) -> pa.Table:
    """Join the files, each given as its ``record``, ``format`` and ``columns``."""
    located = {f"{role} {n}": data_file(role, file["record"]) for n, file in enumerate(files, 1)}
    facts = data_facts(located)
    found = [
        sentence
        for file, place in zip(files, located.values(), strict=True)
        for sentence in read_corpus(Path(place.path), file["format"], file["columns"])
    ]
    sentences = spread_over(found, max_sentences)
    names = dict.fromkeys(name for sentence in sentences for name in sentence)
    logger.info("%d of %d sentences, with: %s", len(sentences), len(found), ", ".join(names))
    columns = {
        name: pa.array(
            [sentence.get(name) or [None] * len(sentence["words"]) for sentence in sentences],
            pa.list_(pa.string()),
        )
        for name in names
    }
    return with_provenance(pa.table(columns), **facts)
