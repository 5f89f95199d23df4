"""Sets of terms to swap: from a list, a mapping of groups, a file, or those that are shipped."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.settings import checked_terms
from conceptatlas.datasets.shipped import TERM_SETS, Slot, shipped_rows
from conceptatlas.datasets.term_lists import listed_terms
from conceptatlas.io.columns import read_columns
from conceptatlas.io.limits import MAX_BYTES
from conceptatlas.io.sheets import heading
from conceptatlas.io.text import first_few
from conceptatlas.io.typed_tables import form_of, json_mapping

logger = logging.getLogger(__name__)

MAX_TERMS = 10_000
_TERM = ("term", "terms", "word", "words", "name", "names", "country")
_GROUP = ("group", "groups", "category", "label", "gender", "origin", "region")
_GROUP_OF_PEOPLE = ("sex", "race", "ethnicity")


@dataclass(frozen=True)
class TermSet:
    name: str
    terms: list[str]
    facets: dict[str, list[str]] = field(default_factory=dict)  # each term's group in each
    slot: Slot | None = None
    warnings: Sequence[str] = ()  # about the file that they were read from

    @property
    def groups(self) -> list[str | None]:
        joined: list[str | None] = [*map(", ".join, zip(*self.facets.values(), strict=True))]
        return joined or [None] * len(self.terms)

    def only(self, places: Sequence[int]) -> Self:
        facets = {name: [own[place] for place in places] for name, own in self.facets.items()}
        return replace(self, terms=[self.terms[place] for place in places], facets=facets)


def term_sets(given: Any, title_case: bool = False) -> list[TermSet]:
    """``given`` has passed `checked_terms`. A list of shipped sets' names stands for those sets."""
    names = [given] if isinstance(given, str) else given
    if not isinstance(given, Mapping) and all(name in TERM_SETS for name in names):
        return [_shipped(name) for name in dict.fromkeys(names)]
    found = _from_file(Path(given).expanduser()) if isinstance(given, str) else _own("terms", given)
    if title_case:
        found = replace(found, terms=[term.title() for term in found.terms])
    distinct = {
        pair: place for place, pair in enumerate(zip(found.terms, found.groups, strict=True))
    }
    if not 2 <= len({*found.terms}) <= MAX_TERMS:
        raise ConceptAtlasError(
            f"'{found.name}' has {len({*found.terms}):,} distinct terms. An effect is a difference "
            f"between terms, so give from 2 to {MAX_TERMS:,}."
        )
    if isinstance(given, str):  # as a warning, since only that reaches the terminal
        logger.warning("Read %d terms from %s: %s.", len(distinct), given, first_few(found.terms))
    return [found.only([*distinct.values()])]


def _shipped(name: str) -> TermSet:
    rows = shipped_rows(f"terms/{name}")
    columns = {key: [row[key] for row in rows] for key in rows[0]}
    return TermSet(name, columns.pop("term"), columns, TERM_SETS[name])


def _own(name: str, given: Sequence[str] | Mapping[str, Sequence[str]]) -> TermSet:
    if not isinstance(given, Mapping):
        return TermSet(name, [*given])
    terms = [term for members in given.values() for term in members]
    return TermSet(name, terms, {"group": [group for group in given for _ in given[group]]})


def _from_file(path: Path) -> TermSet:
    name = path.name.partition(".")[0] or "terms"
    groups = json_mapping(path, MAX_BYTES)
    if groups is not None and not {*map(heading, groups)} & {*_TERM[:4]}:
        try:
            return _own(name, checked_terms(groups, may_be_file=False))
        except ValueError as error:
            raise ConceptAtlasError(
                f"{path}: {error} It must hold a list of terms, or a list for each group."
            ) from None
    columns, is_headed, warnings = read_columns(path, _TERM, _GROUP + _GROUP_OF_PEOPLE)
    terms = [" ".join(term.split()) for term in columns.pop("term")]
    if not columns and form_of(path) not in ("json", "arrow"):
        terms, second_column, remarks = listed_terms(terms, path, is_headed)
        columns = {"group": second_column} if second_column else {}
        warnings += remarks
    facets = {facet: _one_spelling(groups) for facet, groups in columns.items()}
    return TermSet(name, terms, facets, warnings=warnings)


def _one_spelling(groups: list[str]) -> list[str]:
    first = {group.casefold(): group for group in reversed(groups)}
    return [first[group.casefold()] for group in groups]
