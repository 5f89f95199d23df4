"""Running text, in a text file or in a column of a table, as sentences of words."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.corpus_tables import corpus_columns
from conceptatlas.io.sheets import read_lines
from conceptatlas.io.typed_tables import suffixes

# To Python, the vowel signs of Hindi and many other scripts are no part of a word.
_MARKS = "".join(char for char in map(chr, range(2**16)) if unicodedata.category(char)[0] == "M")
_LETTERS = rf"[\w{_MARKS}\u200c]+"
_WORD = re.compile(
    r"<unk>|(?:https?://|www\.)\S*[\w/]"
    r"|(?:[^\W\d_]\.){2,}(?!\w)"  # U.S.
    # Within a sentence, a full stop before another word ends an abbreviation.
    rf"|{_LETTERS}(?:(?:[-.@'\u2019]|(?<=\d)[,:/](?=\d)){_LETTERS})*(?:\.(?= +\w))?"
    r"|(?<= )['\u2019]s\b|\.{2,}|\S"
)
_UNSPACED = r"\u3040-\u9fff"  # In Chinese and Japanese, each letter counts as a word.
BARE_WORD = re.compile(rf"[{_UNSPACED}]|(?:(?![{_UNSPACED}])[\w{_MARKS}\u200c])+(?:['\u2019]t\b)?")
"""A word without its punctuation. Hyphens divide words, and "don't" stays whole."""
_HEADING = re.compile(r"=.*=")
_WIKITEXT_JOINER = re.compile(r" @([-.,])@ ")
_SENTENCE_END = re.compile(r"[.!?][\"'\u201d\u2019)]*$")
_WRAPPED_WIDTHS = range(40, 133)


def read_sentences(path: Path) -> list[list[str]]:
    return split_sentences(read_texts(path), path)


def read_texts(path: Path) -> list[str]:
    """Return a table's column of texts, or a text file's paragraphs."""
    if (columns := corpus_columns(path, {}, ".tsv" in suffixes(path))) is None:
        return paragraphs(read_lines(path))
    return columns.get("text") or [" ".join(words) for words in columns["word"]]


def paragraphs(lines: list[str]) -> list[str]:
    """Each line is one, unless the text was wrapped at a margin."""
    lines = [line.strip() for line in lines]
    followed = [line for line, after in pairwise(lines) if line and after]
    margin = max(map(len, followed), default=0)
    is_full = [len(line) > 0.75 * margin and not _SENTENCE_END.search(line) for line in followed]
    has_inner_stops = any(re.search(r"\w[.!?] +[A-Z]", line) for line in lines)
    if margin in _WRAPPED_WIDTHS and has_inner_stops and sum(is_full) > 2 / 3 * len(followed):
        return [" ".join(part.split()) for part in "\n".join(lines).split("\n\n")]
    return lines


def sentences_in(text: str) -> list[str]:
    from sentencex import segment

    return [" ".join(sentence.split()) for sentence in segment("en", text) if sentence.strip()]


def split_sentences(texts: Iterable[str], path: Path) -> list[list[str]]:
    """WikiText's markup is undone. Contractions and abbreviations stay whole."""
    sentences = [
        _words(sentence)
        for text in texts
        if not _HEADING.fullmatch(text.strip())
        for sentence in sentences_in(_WIKITEXT_JOINER.sub(r"\1", text))
    ]
    if not sentences:
        raise ConceptAtlasError(f"{path} holds no text. Check that it is the right file.")
    return sentences


def _words(sentence: str) -> list[str]:
    words = []
    for word in _WORD.findall(sentence):
        is_stop = word.endswith(".") and word[:-1].isalnum() and not _is_abbreviation(word)
        words += [word[:-1], "."] if is_stop else [word]
    return words


def _is_abbreviation(word: str) -> bool:
    """The splitter knows them: it would end a sentence after any other word."""
    return len(sentences_in(f"We saw {word} Smith there")) == 1
