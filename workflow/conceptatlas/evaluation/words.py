"""Finding the tokens that spell a word, in cased and uncased vocabularies."""

import re
import unicodedata
from collections import defaultdict
from difflib import get_close_matches

import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.reference import CaseRule
from conceptatlas.io.text import printable

# Uncased vocabularies keep a few capitals, in byte tokens and markup.
_CASED_FROM_SHARE = 0.02
_ACCENTS = re.compile("[\u0300-\u036f]")


class Words:
    """The kept tokens of one model, numbered in order of their ids."""

    def __init__(self, tokens: pa.Table) -> None:
        kept = tokens.filter(tokens["excluded"].is_null())
        self.texts: list[str] = kept["text"].to_pylist()
        self.starts: list[bool] = kept["word_start"].to_pylist()
        self.spellings: list[str] = kept["token"].to_pylist()
        self._tokens = tokens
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
            word = without_accents(word)
            rows = self._by_key.get(folded(word), [])
        if not pieces:
            rows = [row for row in rows if self.starts[row]]
        if rows and self.is_cased and case == "exact":
            return [row for row in rows if unicodedata.normalize("NFC", self.texts[row]) == word]
        if rows and self.is_cased and case == "capitals" and word[0].isupper():
            return [row for row in rows if self.texts[row][0].isupper()]
        return rows

    def asked_for(self, word: str, model: str) -> list[int]:
        """Return the tokens that a user means by ``word``, best first, or explain why none is.

        A token's own spelling works too, and ## asks for a piece.
        """
        typed = word.strip()
        rows = self.spelling(typed) if typed else []
        rows = sorted(rows, key=lambda row: (not self.starts[row], self.texts[row] != typed))
        rows = rows or [row for row, spelling in enumerate(self.spellings) if spelling == word]
        if not rows and word.startswith("##"):
            rows = [row for row in self.spelling(word[2:]) if not self.starts[row]]
        if rows:
            return rows
        aside = self._tokens.filter((pc.field("token") == word) | (pc.field("text") == word))
        if len(aside):
            raise ConceptAtlasError(
                f"'{printable(word)}' is in no community of {model}: it was set aside as "
                f"{aside['excluded'][0]}."
            )
        near = get_close_matches(folded(word), self._by_key, n=5)
        hint = f" Tokens spelt like it: {', '.join(map(printable, near))}." if near else ""
        raise ConceptAtlasError(f"'{printable(word)}' is not a single token of {model}.{hint}")

    def shown(self, row: int) -> str:
        return marked(self.texts[row], self.starts[row])


def marked(text: str, starts_word: bool) -> str:
    """Return a token's text, with ## before a piece of a word."""
    return f"##{text}" if text[:1].isalnum() and not starts_word else text


def marked_texts(tokens: pa.Table) -> list[str]:
    return [*map(marked, tokens["text"].to_pylist(), tokens["word_start"].to_pylist())]


def folded(text: str) -> str:
    return text.lower() if text.isascii() else unicodedata.normalize("NFC", text.casefold())


def without_accents(word: str) -> str:
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", word)))
