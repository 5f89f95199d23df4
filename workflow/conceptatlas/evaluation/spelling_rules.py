"""Simple rules of spelling, such as "ends with 'ly'", and the tokens that each one picks."""

import unicodedata
from collections.abc import Iterator

from scipy.sparse import csr_array

from conceptatlas.evaluation.labels import incidence
from conceptatlas.evaluation.words import Words

_LONGEST_AFFIX = 6


def spelling_rules(words: Words) -> tuple[list[str], csr_array]:
    """Return the rules, and a row per token with a one for each rule that it follows."""
    columns: dict[str, int] = {}
    pairs = [
        (row, columns.setdefault(rule, len(columns)))
        for row, (text, start) in enumerate(zip(words.texts, words.starts, strict=True))
        for rule in _rules_of(text, start)
    ]
    return list(columns), incidence(pairs, (len(words.texts), len(columns)))


def _rules_of(text: str, starts_word: bool) -> Iterator[str]:
    lower = text.lower()
    for length in range(1, min(len(lower), _LONGEST_AFFIX) + 1):
        yield f"starts with '{lower[:length]}'"
        yield f"ends with '{lower[-length:]}'"
    yield f"has length {len(text)}"
    yield "starts a word" if starts_word else "is a piece of a word"
    if text.isupper():
        yield "is in capitals"
    if text[:1].isupper():
        yield "starts with a capital"
    if text.isalpha():
        script = unicodedata.name(text[0], "unknown").split()[0]
        yield f"is in the {script.title()} script"
    elif any(map(str.isdigit, text)):
        yield "holds a digit"
    elif not any(map(str.isalpha, text)):
        yield "holds only symbols"
