"""What is known of each occurrence beforehand: its spelling, its corpus tags, its categories."""

from collections import defaultdict
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.liwc import Dictionary
from conceptatlas.layers.occurrences import corpus_tagsets, word_numbers

SURFACE = ("ngram", "suffix", "casing", "first_word")
ANY, COMBINATION = "any", "combination"
_NGRAM_LENGTHS = range(2, 7)
_SUFFIXES = (
    "able al ally ance ancy ant ar ary ate ation dom ed ee en ence ency ent er ers ery es ese ess "
    "est ette ful hood ial ian ible ic ical ies ify ing ings ion ions ise ish ism ist ists ity ive "
    "ize less let like logy ly ment ments ness or ors ory ous s ship some ty ure ward wise y"
)
_SHORTEST_STEM = 3


class Tagset(NamedTuple):
    tags: list[str]
    carried: csr_array  # a row per occurrence, with a one for each of its tags


def all_tagsets(
    occurrences: pa.Table, wordnet: pa.Table | None = None, liwc: Dictionary | None = None
) -> dict[str, Tagset]:
    words = word_numbers(occurrences)
    is_first = (occurrences["position"].to_numpy() == 0).astype(np.int64)
    found = {
        "ngram": _tagset(*words, _ngrams),
        "suffix": _tagset(*words, _suffixes),
        "casing": _tagset(*words, _casing),
        "first_word": _tagset(is_first - 1, ["first"], lambda tag: [tag]),
    }
    for name in corpus_tagsets(occurrences):
        if name in (*SURFACE, ANY, COMBINATION, "wordnet", "liwc"):
            raise ConceptAtlasError(f"The name '{name}' is taken. Give that column another.")
        found[name] = _tagset(*word_numbers(occurrences, f"tag_{name}"), lambda tag: [tag])
    if wordnet:
        found["wordnet"] = _tagset(*words, _wordnet_categories(wordnet))
    if liwc:
        found["liwc"] = _tagset(*words, liwc.categories)
    return found


def _tagset(
    numbers: np.ndarray, values: list[str], tags_of: Callable[[str], Collection[str]]
) -> Tagset:
    """Tag each occurrence. ``numbers`` holds its index in ``values``, or -1 if it has none."""
    tags_by_value = [*map(tags_of, values), ()]
    # When two tags fit a concept equally well, the first is reported. Longer tags say more, so
    # they are sorted first.
    tags = sorted(
        {tag for found in tags_by_value for tag in found}, key=lambda tag: (-len(tag), tag)
    )
    column = {tag: place for place, tag in enumerate(tags)}
    indices = np.array([column[tag] for found in tags_by_value for tag in found], np.int32)
    starts = np.cumsum([0, *map(len, tags_by_value)])
    shape = (len(tags_by_value), max(1, len(tags)))
    by_value = csr_array((np.ones(len(indices), np.int32), indices, starts), shape)
    return Tagset(tags, by_value[numbers % len(tags_by_value)])


def _ngrams(word: str) -> set[str]:
    word = word.casefold()
    spans = ((start, size) for size in _NGRAM_LENGTHS for start in range(len(word) - size + 1))
    return {word[start : start + size] for start, size in spans}


def _suffixes(word: str) -> list[str]:
    ending = word.casefold()[_SHORTEST_STEM:]
    return [f"-{suffix}" for suffix in _SUFFIXES.split() if ending.endswith(suffix)]


def _casing(word: str) -> list[str]:
    """Lower case is no tag: most concepts would align with it, and it would explain none."""
    if word == word.lower():
        return []
    if word.isupper() and len(word) > 1:
        return ["upper"]
    return ["title" if word[0].isupper() else "mixed"]


def _wordnet_categories(wordnet: pa.Table) -> Callable[[str], set[str]]:
    rows = wordnet.filter(pc.field("facet") == "category")
    categories: dict[str, set[str]] = defaultdict(set)
    for word, label in zip(rows["word"].to_pylist(), rows["label"].to_pylist(), strict=True):
        categories[word].add(label)
    return lambda word: categories[word] | categories[word.lower()]
