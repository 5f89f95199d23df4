"""Sets of terms to swap: from a list, a mapping of groups, a file, or those that are shipped."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.settings import checked_terms
from conceptatlas.datasets.shipped import TERM_SETS, Slot, shipped_rows
from conceptatlas.datasets.templates import Term, slots_of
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
_FACETS = _GROUP + _GROUP_OF_PEOPLE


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
        facets = {name: [values[place] for place in places] for name, values in self.facets.items()}
        return replace(self, terms=[self.terms[place] for place in places], facets=facets)


def term_sets(given: Any, title_case: bool = False, slots: Collection[str] = ()) -> list[TermSet]:
    """``given`` has passed `checked_terms`. A list of shipped sets' names stands for those sets.

    ``slots`` names the further columns to read from a file, which the templates have slots for.
    """
    names = [given] if isinstance(given, str) else given
    if not isinstance(given, Mapping) and all(str(name) in TERM_SETS for name in names):
        return [
            replace(_from_rows(name, shipped_rows(f"terms/{name}")), slot=TERM_SETS[name])
            for name in dict.fromkeys(names)
        ]
    if isinstance(given, str):
        found = _from_file(Path(given).expanduser(), slots)
    else:
        found = _from_lists("terms", given)
    if title_case:
        found = replace(found, terms=[Term(term.title(), slots_of(term)) for term in found.terms])
    rows = enumerate(zip(found.terms, found.groups, strict=True))
    distinct = {(term, group, *slots_of(term).values()): place for place, (term, group) in rows}
    if not 2 <= len({*found.terms}) <= MAX_TERMS:
        raise ConceptAtlasError(
            f"'{found.name}' has {len({*found.terms}):,} distinct terms. An effect is a difference "
            f"between terms, so give from 2 to {MAX_TERMS:,}."
        )
    if isinstance(given, str):  # as a warning, since only that reaches the terminal
        logger.warning("Read %d terms from %s: %s.", len(distinct), given, first_few(found.terms))
    return [found.only([*distinct.values()])]


def _from_columns(name: str, terms: list[str], columns: dict[str, list[str]]) -> TermSet:
    """Every column can fill a slot, and those with a group's heading also group the terms."""
    with_slots: list[str] = [
        Term(term, {slot: words[place] for slot, words in columns.items()})
        for place, term in enumerate(terms)
    ]
    facets = {facet: _one_spelling(columns[facet]) for facet in _FACETS if facet in columns}
    return TermSet(name, with_slots, facets)


def _from_rows(name: str, rows: Sequence[Mapping[str, str]]) -> TermSet:
    columns = {key: [row[key] for row in rows] for key in sorted(rows[0])}
    return _from_columns(name, columns.pop("term"), columns)


def _from_lists(name: str, given: Sequence[Any] | Mapping[str, Sequence[str]]) -> TermSet:
    if not isinstance(given, Mapping):
        is_plain = isinstance(given[0], str)
        return TermSet(name, [*given]) if is_plain else _from_rows(name, given)
    terms = [term for members in given.values() for term in members]
    return TermSet(name, terms, {"group": [group for group in given for _ in given[group]]})


def _from_file(path: Path, slots: Collection[str]) -> TermSet:
    name = path.name.partition(".")[0] or "terms"
    groups = json_mapping(path, MAX_BYTES)
    if groups is not None and not {*map(heading, groups)} & {*_TERM[:4]}:
        try:
            return _from_lists(name, checked_terms(groups, may_be_file=False))
        except ValueError as error:
            raise ConceptAtlasError(
                f"{path}: {error} It must hold a list of terms, or a list for each group."
            ) from None
    columns, is_headed, warnings = read_columns(
        path, _TERM, [*_FACETS, *sorted({*slots} - {"term"})]
    )
    terms = [" ".join(term.split()) for term in columns.pop("term")]
    if not columns and form_of(path) not in ("json", "arrow"):
        terms, second_column, remarks = listed_terms(terms, path, is_headed)
        columns = {"group": second_column} if second_column else {}
        warnings += remarks
    return replace(_from_columns(name, terms, columns), warnings=warnings)


def _one_spelling(groups: list[str]) -> list[str]:
    first = {group.casefold(): group for group in reversed(groups)}
    return [first[group.casefold()] for group in groups]
