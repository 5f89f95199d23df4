"""A vector for any term: its token's, or the mean of those of its pieces.

The pieces come from the token table alone, so that a file of vectors and a model are treated alike.
"""

import math
import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from conceptatlas.embeddings.table import Embeddings
from conceptatlas.evaluation.words import Words, folded, without_accents
from conceptatlas.search.ranking import directions

_LONGEST_PIECE = 32
_ROWS_FOR_THE_MEAN = 10_000
_PART = re.compile(r"\w+|\S")


class Pooler:
    def __init__(self, embeddings: Embeddings, words: Words | None = None) -> None:
        self.words = words or Words(embeddings.tokens)
        self.table, self.ids = embeddings.vectors, embeddings.kept_ids
        keys = [*zip(self.words.texts, self.words.starts, strict=True)]
        self._rows = {key: row for row, key in reversed([*enumerate(keys)])}
        self._is_greedy = any(
            spelling == f"##{text}"
            for spelling, text in zip(self.words.spellings, self.words.texts, strict=True)
        )

    def pieces(self, term: str) -> list[int]:
        """Return rows among the kept tokens, or none if some part of the term has no token."""
        for spelling in (term, term.replace(" ", "_")):
            if (whole := self._whole(spelling)) is not None:
                return [whole]
        rows = []
        for word in term.split():
            if (whole := self._whole(word)) is not None:
                rows.append(whole)
                continue
            word = word if self.words.is_cased else folded(word)
            if not (found := self._spell(word) or self._spell(without_accents(word))):
                return []
            rows += found
        return rows

    def vectors(self, pieces: Sequence[Sequence[int]], centred: bool = False) -> np.ndarray:
        """Return a unit vector for each term: the mean direction of its pieces.

        Tokens that start a word share a direction, and so do tokens that continue one. ``centred``
        first subtracts it from each piece, or terms would look alike merely for having pieces.
        """
        pooled = np.zeros((len(pieces), self.table.shape[1]))
        for place, rows in enumerate(pieces):
            piece_vectors = directions(self.table[self.ids[rows]])
            piece_vectors -= [self._means[self.words.starts[row]] for row in rows] if centred else 0
            pooled[place] = piece_vectors.mean(axis=0)
        return pooled / np.linalg.norm(pooled, axis=1, keepdims=True).clip(1e-12)

    @cached_property
    def _means(self) -> dict[bool, np.ndarray]:
        """The mean direction of the tokens that start a word, and that of the others."""
        means = {}
        for starts in {*self.words.starts}:
            ids = self.ids[np.equal(self.words.starts, starts)]
            means[starts] = directions(self.table[ids[:: len(ids) // _ROWS_FOR_THE_MEAN + 1]]).mean(
                0
            )
        return means

    def _whole(self, word: str) -> int | None:
        rows = self.words.spelling(word, pieces=False)
        return min(rows, key=lambda row: self.words.texts[row] != word, default=None)

    def _spell(self, word: str) -> list[int]:
        if not self._is_greedy:
            return self._cheapest(word)
        parts = [*map(self._longest_first, _PART.findall(word))]
        return [row for part in parts for row in part] if all(parts) else []

    def _longest_first(self, word: str) -> list[int]:
        """WordPiece's own rule."""
        rows, start = [], 0
        while start < len(word):
            ends = range(min(len(word), start + _LONGEST_PIECE), start, -1)
            end = next((end for end in ends if (word[start:end], not start) in self._rows), None)
            if end is None:
                return []
            rows.append(self._rows[word[start:end], not start])
            start = end
        return rows

    def _cheapest(self, word: str) -> list[int]:
        """Take the likeliest pieces. By Zipf's law, a token's chance falls with its id."""
        best: dict[int, tuple[float, list[int]]] = {0: (0.0, [])}
        for start in (start for start in range(len(word)) if start in best):
            for end in range(start + 1, min(len(word), start + _LONGEST_PIECE) + 1):
                row, cost = self._rows.get((word[start:end], not start)), best[start][0]
                if row is None and not start:  # as after a space that is a token of its own
                    row, cost = self._rows.get((word[:end], False)), math.log(len(self.ids))
                if row is not None:
                    found = cost + math.log(10 * row + 10), [*best[start][1], row]
                    best[end] = min(best.get(end, found), found)
        return best.get(len(word), (0.0, []))[1]
