"""Choosing the occurrences of words that a study looks at."""

import logging

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.tables import provenance, with_provenance
from conceptatlas.layers.settings import SamplingSettings

logger = logging.getLogger(__name__)


def every_occurrence(corpus: pa.Table) -> pa.Table:
    """Return a row per word of the corpus: ``sentence``, ``position``, ``word`` and its tags."""
    lengths = pc.list_value_length(corpus["words"]).to_numpy()
    sentences = np.repeat(np.arange(len(lengths)), lengths)
    positions = np.arange(len(sentences)) - (lengths.cumsum() - lengths)[sentences]
    flat = {name: pc.list_flatten(corpus[name]) for name in corpus.column_names}
    places = {"sentence": sentences, "position": positions, "word": flat.pop("words")}
    return pa.table(places | {f"tag_{name}": tags for name, tags in flat.items()})


def choose_occurrences(corpus: pa.Table, settings: SamplingSettings) -> pa.Table:
    """Draw at most ``max_per_word`` of each word, or common words would fill the concepts."""
    found = every_occurrence(corpus)
    words = word_numbers(found)[0]
    counts = np.bincount(words)
    shuffled = np.random.default_rng(settings.seed).permutation(len(words))
    by_word = shuffled[np.argsort(words[shuffled], kind="stable")]
    turn = np.empty(len(words), np.int64)
    turn[by_word] = np.arange(len(words)) - (counts.cumsum() - counts)[words[by_word]]
    fits = (counts[words] >= settings.min_per_word) & (turn < (settings.max_per_word or len(words)))
    chosen = np.sort(shuffled[fits[shuffled]][: settings.max_occurrences])
    if not len(chosen):
        raise ConceptAtlasError(
            f"No word occurs {settings.min_per_word} times. Lower min_per_word, or give more text."
        )
    logger.info("%s of %s occurrences", f"{len(chosen):,}", f"{len(words):,}")
    facts = provenance(corpus)
    about = {"data": facts["data"], "notice": facts["notice"], "settings": settings.plain()}
    return with_provenance(found.take(chosen), **about)


def word_numbers(occurrences: pa.Table, column: str = "word") -> tuple[np.ndarray, list[str]]:
    """Return the number of each row's value, or -1 for none, and the distinct values."""
    encoded = occurrences[column].combine_chunks().dictionary_encode()
    return encoded.indices.fill_null(-1).to_numpy(), encoded.dictionary.to_pylist()


def corpus_tagsets(occurrences: pa.Table) -> list[str]:
    return [name[4:] for name in occurrences.column_names if name.startswith("tag_")]


def sentence_parts(occurrences: pa.Table, random: np.random.Generator) -> np.ndarray:
    """Give each sentence a place from 0 to 1, so that a split at any place keeps it whole."""
    sentences, numbers = np.unique(occurrences["sentence"].to_numpy(), return_inverse=True)
    return (random.permutation(len(sentences)) / len(sentences))[numbers]
