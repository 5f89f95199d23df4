"""Recognising the tokens that are numbers, with their kinds and values."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import pyarrow as pa

from conceptatlas.evaluation.labels import Labels, computed_labels, either, label_tokens
from conceptatlas.evaluation.words import Words

_WHOLE = r"0|[1-9]\d{0,14}"
_GROUPED = r"[1-9]\d{0,2}(?:,\d{3}){1,4}"
_AMOUNT = rf"(?:{_GROUPED}|{_WHOLE})(?:\.\d+)?"
_CURRENCY = "[$£€¥₹]"
# The first pattern that fits decides. Each function turns its groups into the value.
_KINDS: list[tuple[str, str, Callable[..., float]]] = [
    ("year", r"(1[5-9]\d\d|20\d\d)", float),
    ("integer", f"({_WHOLE})", float),
    ("large", f"({_GROUPED})", float),
    ("decimal", f"({_AMOUNT})", float),
    ("money", f"{_CURRENCY}({_AMOUNT})", float),
    ("money", f"({_AMOUNT}){_CURRENCY}", float),
    ("percentage", f"({_AMOUNT})%", float),
    ("fraction", r"(\d{1,2})/([1-9]\d?)", lambda above, below: above / below),
    ("fraction", r"/([1-9]\d?)", lambda below: 1 / below),
    ("time", r"([01]?\d|2[0-4]):([0-5]\d)", lambda hours, minutes: hours + minutes / 60),
    ("ratio", r"(\d{1,2}):([1-9])", lambda first, second: first / second),
    ("ordinal", f"({_WHOLE})(?:st|nd|rd|th)", float),
]
_PATTERNS = [(kind, re.compile(pattern, re.ASCII), value) for kind, pattern, value in _KINDS]
_DIGIT = re.compile("[0-9]")


class Numeral(NamedTuple):
    kind: str
    value: float


def read_numeral(text: str) -> Numeral | None:
    if _DIGIT.search(text):
        for kind, pattern, value in _PATTERNS:
            if found := pattern.fullmatch(text):
                parts = (float(part.replace(",", "")) for part in found.groups())
                return Numeral(kind, value(*parts))
    return None


def number_labels(words: Words) -> Labels:
    numerals = map(read_numeral, words.texts)
    return computed_labels("numbers", "kind", [found.kind if found else None for found in numerals])


def all_labels(tables: Sequence[pa.Table], words: Words) -> list[Labels]:
    """Return the labels of each table, and those that need none."""
    found = [label_tokens(table, words) for table in tables]
    by_name = {labels.reference["name"]: labels for labels in found}
    if "names" in by_name and "places" in by_name:
        found.append(either(by_name["names"], by_name["places"]))
    return [*found, number_labels(words)]
