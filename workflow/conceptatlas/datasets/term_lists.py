"""A list with a term on each line, as people type it: perhaps with a title, remarks or bullets."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.lexicon import is_of_kind, is_ordinary
from conceptatlas.io.text import first_few

_REMARK = re.compile(r"#+\s.*|.*:|[-=_*]{3,}|```\w*")
_BULLET = re.compile(r"(?:[-*+\u2013\u2022]|\d+[.)])\s+")
_SECOND_COLUMN = re.compile(r"[;|]|,(?![\d ])")
# What people call a list of terms, in the singular and in the plural.
_KINDS = {"country": "countries", "city": "cities", "identity": "identities"}
_KINDS |= {"nationality": "nationalities", "ethnicity": "ethnicities", "category": "categories"}
_KINDS |= {kind: f"{kind}s" for kind in ("term", "word", "name", "surname", "group", "label")}
_KINDS |= {kind: f"{kind}s" for kind in ("place", "town", "region", "religion", "language", "year")}
_KINDS |= {kind: f"{kind}s" for kind in ("occupation", "profession", "job", "brand", "gender")}
_CLOSED_KINDS = ("countries", "nationalities and religions", "numbers")


class TermList(NamedTuple):
    terms: list[str]
    groups: list[str] | None
    warnings: list[str]  # about each line that was skipped or is in doubt


def listed_terms(lines: list[str], path: Path, is_headed: bool) -> TermList:
    skipped = [line for line in lines if _REMARK.fullmatch(line)]
    terms = [line for line in lines if not _REMARK.fullmatch(line)]
    if not is_headed and len(terms) > 2 and _is_title(terms[0], terms[1:], path):
        skipped.insert(0, terms.pop(0))
    terms = [
        _BULLET.sub("", term, count=1) if _is_bulleted(term, terms) else term for term in terms
    ]
    warnings = [f"In {path.name}, skipped as headings: {first_few(skipped)}."] if skipped else []
    if is_headed or len(terms) < 2:
        return TermList(terms, None, warnings)
    if all(map(_SECOND_COLUMN.search, terms)):
        warnings.append(f"In {path.name}, the second column is read as each term's group.")
        return TermList(*_two_columns(terms, path), warnings)
    if all(", " in term for term in terms):
        warnings.append(
            f"In {path.name}, each whole line is a term, as is '{terms[0]}'. If its end is a "
            "group, put the header 'term,group' above it."
        )
    elif len(terms) > 2 and _is_the_odd_one(terms[0], terms[1:]):
        warnings.append(
            f"In {path.name}, '{terms[0]}' is unlike the other terms. If it is a title, put the "
            "line 'term' below it."
        )
    return TermList(terms, None, warnings)


def _two_columns(lines: list[str], path: Path) -> tuple[list[str], list[str]]:
    """The second column is known for one of groups only if each of its entries is repeated."""
    rows = [[*map(str.strip, _SECOND_COLUMN.split(line))] for line in lines]
    groups = [row[-1] for row in rows]
    if any(len(row) != 2 or not all(row) for row in rows) or min(Counter(groups).values()) < 2:
        raise ConceptAtlasError(
            f"Each line of {path} seems to have several columns, as in '{lines[0]}'. Put a header "
            "such as 'term,group' above them, or only 'term' if each whole line is a term."
        )
    return [row[0] for row in rows], groups


def _is_title(first: str, others: list[str], path: Path) -> bool:
    if all(map(_BULLET.match, others)) and not _BULLET.match(first):
        return True
    words = re.findall(r"[^\W_]+", first.casefold())
    # "city" above "town" and "village" is a term, and above "Paris" or in a table it is a heading.
    are_names = not any(other.islower() and is_ordinary(other) for other in others)
    if len(words) == 1 and words[0] in _KINDS:
        return are_names or path.suffix.lower() != ".txt"
    if len(words) == 1 and words[0] in _KINDS.values():
        return are_names or not all(other.endswith("s") for other in others)
    is_one_name = first.istitle() and len(words) == 2 and not _is_the_odd_one(first, others)
    return bool({*words} & {*_KINDS.values()}) and not is_one_name


def _is_bulleted(term: str, terms: list[str]) -> bool:
    """In a list without numbers, "1. FC Köln" is a name."""
    return bool(_BULLET.match(term)) and (not term[0].isdigit() or all(map(_BULLET.match, terms)))


def _is_the_odd_one(first: str, others: list[str]) -> bool:
    for kind in _CLOSED_KINDS:
        if is_of_kind(first, kind):
            return False
        if sum(is_of_kind(other, kind) for other in others) > 0.75 * len(others):
            return True
    return len(first.split()) > 1 + max(len(other.split()) for other in others)
