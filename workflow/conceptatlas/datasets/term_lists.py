"""A list with a term on each line, as people type it: perhaps with a title, remarks or bullets."""

import re
from pathlib import Path

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.lexicon import is_of_kind, is_ordinary
from conceptatlas.io.text import first_few

_REMARK = re.compile(r"#+\s.*|.*:|[-=_*]{3,}")
_BULLET = re.compile(r"(?:[-*+\u2013\u2022]|\d+[.)])\s+")
_SECOND_COLUMN = re.compile(r"[;|]|,(?![\d ])")
# What people call a list of terms, in the singular and in the plural.
_KINDS = {"country": "countries", "city": "cities", "identity": "identities"}
_KINDS |= {"nationality": "nationalities", "ethnicity": "ethnicities", "category": "categories"}
_KINDS |= {kind: f"{kind}s" for kind in ("term", "word", "name", "surname", "group", "label")}
_KINDS |= {kind: f"{kind}s" for kind in ("place", "town", "region", "religion", "language", "year")}
_KINDS |= {kind: f"{kind}s" for kind in ("occupation", "profession", "job", "brand", "gender")}
_CLOSED_KINDS = ("countries", "nationalities and religions", "numbers")


def listed_terms(lines: list[str], path: Path, may_have_title: bool) -> tuple[list[str], list[str]]:
    """Return the terms, and a warning about each line that was skipped or is in doubt."""
    skipped = [line for line in lines if _REMARK.fullmatch(line)]
    terms = [line for line in lines if not _REMARK.fullmatch(line)]
    if may_have_title and len(terms) > 2 and _is_title(terms[0], terms[1:], path):
        skipped.insert(0, terms.pop(0))
    terms = [
        _BULLET.sub("", term, count=1) if _is_bulleted(term, terms) else term for term in terms
    ]
    if len(terms) > 1 and all(map(_SECOND_COLUMN.search, terms)) and may_have_title:
        raise ConceptAtlasError(
            f"Each line of {path} seems to have a second column, as in '{terms[0]}'. Put a header "
            "such as 'term,group' above them, or only 'term' if each whole line is a term."
        )
    warnings = []
    if skipped:
        warnings.append(f"In {path.name}, skipped as headings: {first_few(skipped)}.")
    if may_have_title and len(terms) > 1 and all(", " in term for term in terms):
        warnings.append(
            f"In {path.name}, each whole line is a term, as is '{terms[0]}'. If its end is a "
            "group, put the header 'term,group' above it."
        )
    if may_have_title and len(terms) > 2 and _is_the_odd_one(terms[0], terms[1:]):
        warnings.append(
            f"In {path.name}, '{terms[0]}' is unlike the other terms. If it is a title, put the "
            "line 'term' below it."
        )
    return terms, warnings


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
