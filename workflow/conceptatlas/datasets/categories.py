"""The user's own categories: a table of words and their labels."""

import hashlib
import json
import logging
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from itertools import chain, product
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.reference import OVERALL, reference_table
from conceptatlas.datasets.settings import CategoryFile, checked_words
from conceptatlas.io.limits import MAX_BYTES
from conceptatlas.io.sheets import Cell, Row, as_cell, heading, listed, read_rows
from conceptatlas.io.typed_tables import json_mapping

logger = logging.getLogger(__name__)

MAX_LABELS = 10_000
_WORD_HEADINGS = ("word", "words", "token", "tokens", "term", "terms")
# Word norms go by these. They count where none of the above is there.
_OTHER_WORD_HEADINGS = (
    "item",
    "items",
    "exemplar",
    "exemplars",
    "member",
    "members",
    "text",
    "name",
)
_LABEL_HEADINGS = (
    *("label", "labels", "category", "categories"),
    *("class", "concept", "group", "tag", "type"),
)
_MAX_TITLE_ROWS = 20
_BETWEEN_LABELS = re.compile(r"[;|]")
_BETWEEN_WORDS = re.compile(r"[;|]|,(?!\d)")
_INVISIBLE = re.compile("[\u00ad\u200b\u2060]")
_ADD_A_HEADER = (
    "Head the two columns 'word' and 'label', or name them with word_column and label_column."
)


class _Layout(NamedTuple):
    first_row: int
    word: int
    label: int
    width: int


def category_table(settings: CategoryFile) -> pa.Table:
    path = settings.file
    rows = _of_mapping(settings) or read_rows(path, settings.sheet, limit=MAX_BYTES)
    layout = _with_header(rows, settings) or _without_header(rows, settings)
    pairs = _one_spelling_per_label(_unlisted(_pairs(rows, layout, path), settings))
    labels = {label for _, label in pairs}
    if not 0 < len(labels) <= MAX_LABELS:
        raise ConceptAtlasError(
            f"{path} has {len(labels):,} labels, and needs from 1 to {MAX_LABELS:,}. "
            "Give one word and its label on each line."
        )
    logger.info("%s: %d words with %d labels", path, len({word for word, _ in pairs}), len(labels))
    return _table(pairs, settings)


def given_categories(given: Any) -> pa.Table:
    """Read a file, or take a mapping from each category to its terms."""
    if isinstance(given, str | os.PathLike):
        settings = CategoryFile.parse(os.fspath(given))
        if not settings.file.is_file():
            raise ConceptAtlasError(f"categories: there is no file {given}. Check the spelling.")
        return category_table(settings)
    if not isinstance(given, Mapping) or not 0 < len(given) <= MAX_LABELS:
        raise ConceptAtlasError(
            f"categories takes a file, or from 1 to {MAX_LABELS:,} lists by name, as in "
            "{'fruit': ['apple', 'pear']}."
        )
    try:
        pairs = [
            (_tidied(word), _tidied(label))
            for label, words in given.items()
            for word in checked_words(words)
        ]
    except ValueError as error:
        raise ConceptAtlasError(f"categories: {error}") from None
    return _table(_one_spelling_per_label(pairs), CategoryFile(path="categories"))


def _table(pairs: list[tuple[str, str]], settings: CategoryFile) -> pa.Table:
    name = settings.reference_name
    return reference_table(
        name,
        (
            entry
            for word, label in pairs
            for entry in ((word, OVERALL, name), (word, "label", label))
        ),
        case="exact" if settings.match_case else "ignore",
        pieces=settings.match_pieces,
        source=settings.path,
        sha256=hashlib.sha256(json.dumps(sorted(set(pairs))).encode()).hexdigest(),
    )


def _of_mapping(settings: CategoryFile) -> list[Row]:
    """Read a JSON object that maps each label to a list of words, or each word to its label."""
    content = json_mapping(settings.file, MAX_BYTES) or {}
    names = {*map(heading, content)}
    has_columns = names & {*_WORD_HEADINGS, *_OTHER_WORD_HEADINGS} and names & {*_LABEL_HEADINGS}
    if not content or has_columns or settings.word_column:
        return []
    pairs = (
        [value, key] if isinstance(value, list) else [key, value] for key, value in content.items()
    )
    return [(0, ["word", "label"]), *enumerate(([*map(as_cell, pair)] for pair in pairs), start=1)]


def _with_header(rows: list[Row], settings: CategoryFile) -> _Layout | None:
    """Find the row that heads both columns. Whatever stands above it is a title."""
    wanted = [
        (heading(chosen),) if chosen else usual
        for chosen, usual in (
            (settings.word_column, _WORD_HEADINGS),
            (settings.label_column, _LABEL_HEADINGS),
        )
    ]
    for place, (number, cells) in enumerate(rows[:_MAX_TITLE_ROWS]):
        headings = list(map(heading, cells))
        words, labels = (
            [column for column, text in enumerate(headings) if text in names] for names in wanted
        )
        if not (words or settings.word_column):
            words = [column for column, text in enumerate(headings) if text in _OTHER_WORD_HEADINGS]
        if not words or not labels:
            continue
        # Below other rows of data, this is the word "term" with the label "concept".
        is_below_data = any(sum(cell != "" for cell in row) > 1 for _, row in rows[:place])
        is_plain = (headings[words[0]], headings[labels[0]]) == ("word", "label")
        if is_below_data and not (is_plain or settings.word_column or settings.label_column):
            continue
        if len(words) > 1 or len(labels) > 1 or words == labels:
            named = ", ".join(repr(cells[column]) for column in sorted({*words, *labels}))
            raise ConceptAtlasError(
                f"{settings.file}, line {number}: the columns {named} leave open which holds the "
                "words and which the labels. Choose two with word_column and label_column."
            )
        for skipped, _ in rows[:place]:
            logger.warning("%s, line %d: skipped as a title", settings.file, skipped)
        return _Layout(place + 1, words[0], labels[0], len(cells))
    return None


def _without_header(rows: list[Row], settings: CategoryFile) -> _Layout:
    """Take two columns as word and label, unless they look like anything else."""
    path = settings.file
    filled = [[column for column, cell in enumerate(cells) if cell != ""] for _, cells in rows]
    start = next((row for row, used in enumerate(filled[:_MAX_TITLE_ROWS]) if len(used) > 1), None)
    if start is None:
        raise ConceptAtlasError(
            f"{path} has no line with both a word and a label. Separate the two with a comma, "
            "a semicolon or a tab."
        )
    (number, first), columns = rows[start], filled[start]
    shown = ", ".join(repr(first[column]) for column in columns[:8])
    if settings.word_column or settings.label_column or len(columns) > 2:
        raise ConceptAtlasError(
            f"{path}, line {number}: among {shown}, no columns of words and labels were found. "
            f"Give one word and its label on each line. {_ADD_A_HEADER}"
        )
    words, labels = (
        Counter(heading(cells[column]) for _, cells in rows[start:] if column < len(cells))
        for column in columns
    )
    if len(words) < len(labels):
        raise ConceptAtlasError(
            f"{path} has more labels than words, so its columns may be swapped. {_ADD_A_HEADER}"
        )
    if labels[heading(first[columns[1]])] == 1:
        raise ConceptAtlasError(
            f"{path}, line {number}: {shown} could be a header, or a word and its label. "
            + _ADD_A_HEADER
        )
    for skipped, _ in rows[:start]:
        logger.warning("%s, line %d: skipped as a title", path, skipped)
    return _Layout(start, columns[0], columns[1], columns[1] + 1)


def _pairs(rows: list[Row], layout: _Layout, path: Path) -> list[tuple[str, str]]:
    header = list(map(heading, rows[layout.first_row - 1][1])) if layout.first_row else None
    pairs: list[Any] = []
    for number, cells in rows[layout.first_row :]:
        where = f"{path}, line {number}"
        if any(cell != "" for cell in cells[layout.width :]):
            raise ConceptAtlasError(
                f"{where} has more cells than the first line. Give each label a line of its own, "
                "and put a cell that holds the separator in quotes."
            )
        word, label = (
            cells[column] if column < len(cells) else "" for column in (layout.word, layout.label)
        )
        entries = [[*map(as_cell, listed(cell) or [cell])] for cell in (word, label)]
        if not all(isinstance(entry, str) for cell_entries in entries for entry in cell_entries):
            raise ConceptAtlasError(
                f"{where}: a cell is nested, or was turned into a date or a time. "
                "Format the column as text, and type that cell again."
            )
        if list(map(heading, cells)) == header:  # repeated where two files were joined
            continue
        if number == rows[-1][0] and _is_total(cells):
            logger.warning("%s: skipped as a total", where)
        elif not word or not label:
            raise ConceptAtlasError(
                f"{where} has no {'label' if word else 'word'}. Fill it in, or delete the line."
            )
        elif isinstance(word, str) and re.search("[\r\n]", word):
            raise ConceptAtlasError(
                f"{where}: the word runs over several lines. Look for a stray quote."
            )
        else:
            pairs += product(*([*map(_tidied, cell_entries)] for cell_entries in entries))
    return pairs


def _tidied(cell: Cell) -> str:
    """Text that was pasted from a web page brings spaces of other kinds."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", str(cell))).split())


def _unlisted(pairs: list[tuple[str, str]], settings: CategoryFile) -> list[tuple[str, str]]:
    """Split the cells that list several words or labels."""
    if settings.list_separator == "none":
        return pairs
    given = settings.list_separator and re.compile(re.escape(settings.list_separator))
    alone = {label.casefold() for _, label in pairs}

    def parts(text: str, separator: re.Pattern[str]) -> list[str]:
        return [*filter(None, map(str.strip, (given or separator).split(text)))] or [text]

    def labels(text: str) -> list[str]:
        # "Food, drink and tobacco" is one label, unless a part of it is also used alone.
        by_comma = parts(text, _BETWEEN_WORDS)
        is_list = any(part.casefold() in alone for part in by_comma)
        return by_comma if is_list else parts(text, _BETWEEN_LABELS)

    found = [
        pair
        for word, label in pairs
        for pair in product(parts(word, _BETWEEN_WORDS), labels(label))
    ]
    doubts = {
        "is read as a list": {*chain(*pairs)} - {*chain(*found)},
        "is read as one label": {label for _, label in found if ", " in label},
    }
    for reading, cells in doubts.items():
        if cells and not given:
            logger.warning(
                "%s: a cell such as %r %s. If that is wrong, set list_separator to a sign or none",
                *(settings.file, min(cells), reading),
            )
    return found


def _is_total(cells: list[Cell]) -> bool:
    first, *rest = (str(cell) for cell in cells if cell != "")
    return heading(first) in ("total", "sum") and all(text.isdecimal() for text in rest)


def _one_spelling_per_label(pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Join labels that differ only in letter case, under the commonest spelling."""
    counts = Counter(label for _, label in pairs)
    rising = sorted(counts, key=lambda label: (counts[label], label))
    spelling = {label.casefold(): label for label in rising}
    return [(word, spelling[label.casefold()]) for word, label in pairs]
