"""Where any word lies among a model's communities, even one that has no token of its own."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from conceptatlas.auditing.candidates import whole_words
from conceptatlas.auditing.prompts import Prompts
from conceptatlas.auditing.word_vectors import WordVectors
from conceptatlas.datasets.lexicon import KINDS, MORE_KINDS, is_of_kind, is_ordinary
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.lm.model import Model
from conceptatlas.search.ranking import unit_rows

ALL_KINDS = (*MORE_KINDS, *KINDS)
_WORDS_AT_A_TIME = 512
_MOST_SPLIT = 10_000  # words of several pieces. Give the commonest first: the rest get no place.


class Placed(NamedTuple):
    rows: np.ndarray  # each word's token or the one that it goes with, or else -1
    vectors: np.ndarray  # with a length of one
    is_whole: np.ndarray


def kinds_of(words: Sequence[str], is_cased: bool = False) -> np.ndarray:
    """Return a row per word, and a column for each of `ALL_KINDS` that says if it is one.

    Most ordinary words are also some town or surname, so those count only as an identity.
    """
    marks = np.zeros((len(words), len(ALL_KINDS)), bool)
    for row, word in enumerate(words):
        fits = [is_of_kind(word, kind) for kind in ALL_KINDS]
        is_lower_case = is_cased and word[0].islower()
        if any(fits) and not is_lower_case and not is_ordinary(word):
            marks[row] = fits
        marks[row, 0] = fits[0]
    return marks


class WordPlaces:
    """Tokens are numbered as the rows of the hierarchy."""

    def __init__(self, model: ClusteredEmbeddings, prompts: Prompts, network: Model) -> None:
        self.model, self._prompts = model, prompts
        self.whole = np.flatnonzero(whole_words(model, prompts))  # the tokens that are words
        self.texts = [model.words.texts[row] for row in self.whole]
        self._row_of = {token: row for row, token in enumerate(model.partitions.token_ids.tolist())}
        whole_ids = model.partitions.token_ids[self.whole].tolist()
        self._vectors = WordVectors(network, model.embeddings.vectors, whole_ids)

    @cached_property
    def kinds(self) -> np.ndarray:
        """`kinds_of` the `whole` words."""
        return kinds_of(self.texts, self.model.words.is_cased)

    @cached_property
    def unit(self) -> np.ndarray:
        """The `whole` words' rows, with a length of one."""
        return unit_rows(self.model.embeddings.vectors, self.model.partitions.token_ids[self.whole])

    def is_one_token(self, word: str) -> bool:
        return len(*self._prompts.pieces([word])) == 1

    def place(self, words: Sequence[str]) -> Placed:
        """A word of several pieces goes with the whole word that is nearest to it.

        If it is of a known kind, such as a name, it goes with the nearest of that kind.
        """
        spelt, table = self._prompts.pieces(words), self.model.embeddings.vectors
        rows = np.array([self._row_of.get(ids[0], -1) if len(ids) == 1 else -1 for ids in spelt])
        vectors = np.zeros((len(words), table.shape[1]), np.float32)
        vectors[rows >= 0] = table[self.model.partitions.token_ids[rows[rows >= 0]]]
        split = [place for place, pieces in enumerate(spelt) if len(pieces) > 1][:_MOST_SPLIT]
        if split:
            vectors[split] = self._vectors.of([spelt[place] for place in split])
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-30)
        for first in range(0, len(split), _WORDS_AT_A_TIME):
            places = split[first : first + _WORDS_AT_A_TIME]
            kinds = kinds_of([words[place] for place in places], self.model.words.is_cased)
            # A shared kind outweighs any cosine, and the narrower kinds come first.
            narrowest = kinds & (kinds.cumsum(axis=1) == 1)
            shared = narrowest.astype(np.float32) @ self.kinds.T.astype(np.float32)
            rows[places] = self.whole[(vectors[places] @ self.unit.T + 2 * shared).argmax(1)]
        return Placed(rows, vectors, np.array([len(pieces) == 1 for pieces in spelt]))
