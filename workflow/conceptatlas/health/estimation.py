"""A new row for a broken token, from its pieces and from trained tokens that are spelt like it.

How far each of those should count is fitted on trained tokens, whose true rows are known.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from scipy.optimize import nnls
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfVectorizer

from conceptatlas.core.parallel import blocks

_TO_FIT_ON, _FOR_A_SHAPE, _SPELT_ALIKE, _ROWS_PER_STEP = 1500, 300, 8, 256
# A new row must differ from the mean and from the other new rows. So it gets a least distance from
# the mean, and some noise. Both are shares of a trained row's typical distance from the mean.
_NEAREST_TO_MEAN, _NOISE = 0.4, 0.03


class Estimator:
    """``trained`` are the rows to learn from, and ``broken`` those to estimate."""

    def __init__(self, tokens: pa.Table, trained: np.ndarray, broken: np.ndarray) -> None:
        self.trained, self.broken, random = trained, broken, np.random.default_rng(0)
        self.sample = random.permutation(trained)[:_TO_FIT_ON]
        self.keys = [
            *zip(tokens["bytes"].to_pylist(), tokens["word_start"].to_pylist(), strict=True)
        ]
        self.texts = [text or "" for text in tokens["text"].to_pylist()]
        self.row_of = {self.keys[row]: row for row in trained[::-1].tolist()}
        asked = [*self.sample.tolist(), *broken.tolist()]
        pieces = [*map(self._pieces, asked)]
        sources = [
            [spelling[:1] for spelling in pieces],
            [spelling[1:-1] for spelling in pieces],
            [spelling[1:][-1:] for spelling in pieces],
            *self._variants(asked),
            *self._spelt_alike(asked),
            self._of_its_shape(asked, random),
        ]
        self.averages = [_averaging(source, len(self.keys)) for source in sources]

    def rows_for(self, table: np.ndarray) -> np.ndarray:
        mean = table[self.trained].mean(axis=0)
        centred = np.zeros((len(self.keys), table.shape[1]), np.float32)
        centred[self.trained] = table[self.trained] - mean
        estimates = np.stack([average @ centred for average in self.averages], -1)
        known = len(self.sample)
        design = estimates[:known].reshape(-1, len(self.averages)).astype(float)
        gram = design.T @ design + 1e-9 * np.eye(len(self.averages)) * (design**2).sum()
        root = np.linalg.cholesky(gram + 1e-30 * np.eye(len(gram)))
        weights, _ = nnls(root.T, np.linalg.solve(root, design.T @ centred[self.sample].ravel()))
        typical = np.median(np.linalg.norm(centred[self.sample], axis=1))
        found = estimates[known:] @ (weights + 0.01)
        # The noise is a mix of trained rows, since plain noise would look like an untrained row.
        mixed = np.random.default_rng(0).standard_normal((len(found), known)) / known**0.5
        found += _NOISE * mixed @ centred[self.sample]
        lengths = np.maximum(np.linalg.norm(found, axis=1, keepdims=True), 1e-30)
        return (mean + found * np.maximum(1, _NEAREST_TO_MEAN * typical / lengths)).astype(
            np.float32
        )

    def _pieces(self, row: int) -> list[int]:
        """Spell a token with other trained tokens, taking the longest match at each step."""
        (content, starts), found = self.keys[row], []
        rest = content or b""
        while rest:
            for stop in range(min(len(rest), 32), 0, -1):
                forms = ((rest[:stop], starts), (rest[:stop], not starts))
                matches = (self.row_of.get(key, row) for key in forms)
                other = next((match for match in matches if match != row), row)
                if other != row and stop < len(content):
                    found.append(other)
                    break
            rest, starts = rest[stop:], False
        return found

    def _variants(self, asked: Sequence[int]) -> list[list[list[int]]]:
        """Return the same word with or without a space, and in another letter case."""
        by_word: dict[str, list[int]] = {}
        for row in self.trained.tolist():
            by_word.setdefault(self.texts[row].casefold(), []).append(row)
        others = [
            [variant for variant in by_word.get(self.texts[row].casefold(), ()) if variant != row]
            for row in asked
        ]
        pairs = [*zip(asked, others, strict=True)]
        return [
            [
                [variant for variant in rows if (self.texts[variant] == self.texts[row]) == is_same]
                for row, rows in pairs
            ]
            for is_same in (True, False)
        ]

    def _spelt_alike(self, asked: Sequence[int]) -> list[list[list[int]]]:
        """Return two lists per token, from its nearest trained tokens by character n-grams.

        The first has only the close ones, and the second all that share an n-gram with it.
        """
        marked = [f"^{text}$" for text in self.texts]
        letters = TfidfVectorizer(analyzer="char", ngram_range=(2, 5), dtype=np.float32)
        runs = letters.fit_transform(marked)
        close, rest = [], []
        for part in blocks(len(asked), _ROWS_PER_STEP):
            scores = (runs[asked[part]] @ runs[self.trained].T).toarray()
            for row, similarity in zip(asked[part], scores, strict=True):
                similarity[self.trained == row] = 0
                pivot = min(_SPELT_ALIKE, len(similarity) - 1)
                best = np.argpartition(-similarity, pivot)[:_SPELT_ALIKE]
                close.append(self.trained[best[similarity[best] > 0.6]].tolist())
                rest.append(self.trained[best[similarity[best] > 0]].tolist())
        return [close, rest]

    def _of_its_shape(self, asked: Sequence[int], random: np.random.Generator) -> list[list[int]]:
        """Return tokens with the same start, capitals, digits and ending."""

        def shape(row: int) -> tuple[object, ...]:
            text = self.texts[row]
            return (
                self.keys[row][1],
                text[:1].isupper(),
                text.isupper(),
                text.isalpha(),
                text.isdigit(),
                text[-1:] if text.isalpha() else "",
            )

        by_shape: dict[object, list[int]] = {}
        for row in random.permutation(self.trained).tolist()[::-1]:
            same_shape = by_shape.setdefault(shape(row), [])
            if len(same_shape) < _FOR_A_SHAPE:
                same_shape.append(row)
        return [[peer for peer in by_shape.get(shape(row), ()) if peer != row] for row in asked]


def _averaging(lists: list[list[int]], width: int) -> csr_array:
    counts = np.array([*map(len, lists)])
    columns = np.array([row for rows in lists for row in rows], np.int64)
    weights = np.repeat(1 / np.maximum(counts, 1), counts).astype(np.float32)
    return csr_array((weights, columns, np.cumsum([0, *counts])), shape=(len(lists), width))
