"""Finding the tokens that spell a word, in cased and uncased vocabularies."""

import re
import unicodedata
from collections import defaultdict

import pyarrow as pa

from conceptatlas.datasets.reference import CaseRule

# Uncased vocabularies keep a few capitals, in byte tokens and markup.
_CASED_FROM_SHARE = 0.02
_ACCENTS = re.compile("[\u0300-\u036f]")


class Words:
    """The kept tokens of one model, numbered in order of their ids."""

    def __init__(self, tokens: pa.Table) -> None:
        kept = tokens.filter(tokens["excluded"].is_null())
        self.texts: list[str] = kept["text"].to_pylist()
        self.starts: list[bool] = kept["word_start"].to_pylist()
        self._by_key: dict[str, list[int]] = defaultdict(list)
        for row, text in enumerate(self.texts):
            self._by_key[folded(text)].append(row)
        long_words = [text for text in self.texts if len(text) > 1 and text.isalpha()]
        capitalised = sum(text[0].isupper() for text in long_words)
        lettered = capitalised + sum(text[0].islower() for text in long_words)
        self.is_cased = capitalised > _CASED_FROM_SHARE * lettered

    def spelling(self, word: str, case: CaseRule = "ignore", pieces: bool = True) -> list[int]:
        """Return the tokens that spell ``word``; with ``pieces``, also those inside a word.

        A word that has no token with its accents is tried without them: Zurich for Zürich.
        """
        rows = self._by_key.get(folded(word), [])
        if not rows and not word.isascii():
            word = _without_accents(word)
            rows = self._by_key.get(folded(word), [])
        if not pieces:
            rows = [row for row in rows if self.starts[row]]
        if rows and self.is_cased and case == "exact":
            return [row for row in rows if unicodedata.normalize("NFC", self.texts[row]) == word]
        if rows and self.is_cased and case == "capitals" and word[0].isupper():
            return [row for row in rows if self.texts[row][0].isupper()]
        return rows

    def shown(self, row: int) -> str:
        """Return a token's text, with ## before a piece of a word."""
        text = self.texts[row]
        return f"##{text}" if text[:1].isalnum() and not self.starts[row] else text


def folded(text: str) -> str:
    return text.lower() if text.isascii() else unicodedata.normalize("NFC", text.casefold())


def _without_accents(word: str) -> str:
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", word)))
