"""A corpus in a table: a column of texts, lists of words and tags, or a row for each word."""

import re
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Any

from conceptatlas.core.errors import ConceptAtlasError, did_you_mean
from conceptatlas.io.delimited import SEPARATORS
from conceptatlas.io.sheets import Row, heading, listed, read_lines, read_rows
from conceptatlas.io.typed_tables import form_of, suffixes

_TEXTS = ("text", "texts", "sentence", "sentences", "content", "body", "document", "review")
_WORDS = ("word", "words", "token", "tokens", "form")
_SENTENCE_NUMBER = re.compile(r"sent(ence)?(_?(id|idx|no|number))?")
_TAG_NAMES = {"xpos": "pos", "entity": "ner", "entities": "ner", "ne": "ner", "iob": "ner"}
_TAGS = {"pos", "upos", "ner", "chunk", "sem", "ccg", "tag", "label"}
_ROWS_ABOVE_A_HEADER, _LINES_ABOVE_A_HEADER = 5, 1000

Columns = Mapping[str, int | str]


def corpus_columns(
    path: Path, given: Columns, is_table: bool = False
) -> dict[str, list[Any]] | None:
    """Return a corpus's columns, or None if the file is not a table.

    Running text comes as the column "text". Tagged sentences come as "word" and a column for each
    kind of tag. ``given`` maps those names to headings, or to column numbers that count from 1.
    """
    separator = separator_of_header(path, given)
    is_table |= form_of(path) != "text" or ".csv" in suffixes(path) or "text" in given
    if not (separator or is_table):
        return None
    rows = read_rows(path, separator=separator)
    names = [[*map(heading, cells)] for _, cells in rows[:_ROWS_ABOVE_A_HEADER]]
    start = next(
        (place for place, headings in enumerate(names) if _marks(given) & {*headings}), None
    )
    if start is None and rows and rows[0][0] == 0:  # the format names its columns
        start = 0
    header, body = ([], rows) if start is None else (names[start], rows[start + 1 :])
    body = [row for row in body if [*map(heading, row[1])] != header]
    if not body:
        raise ConceptAtlasError(f"{path} holds no text. Check that it is the right file.")
    width = len(header or body[0][1])
    if wide := next((number for number, cells in body if any(cells[width:])), None):
        raise ConceptAtlasError(
            f"{path}, line {wide} has more cells than the first. Put a text that holds the "
            "separator in quotes, or set 'format: text' if the file is no table."
        )
    body = [(number, cells + [""] * (width - len(cells))) for number, cells in body]
    places = _given(given, header, width, path) if given else _recognised(header, body, path)
    if "text" in places:
        return {"text": [_text(cells[places["text"]], line, path) for line, cells in body]}
    if _holds_lists(body, places["word"]):
        return _by_sentence(body, places, path)
    return _by_word(body, places, header)


def separator_of_header(path: Path, given: Columns) -> str | None:
    """A header is a row of short names, of which one is that of the words or of the texts."""
    if form_of(path) != "text":
        return None
    lines = [
        line for line in read_lines(path)[:_LINES_ABOVE_A_HEADER] if line.strip(f" {SEPARATORS}")
    ]
    for line, separator in product(lines[:_ROWS_ABOVE_A_HEADER], f"{SEPARATORS} "):
        names = {*map(heading, line.split(separator))}
        others = {_tag_name(name) for name in names - _marks(given)}
        if line.startswith("#") or not names & _marks(given):
            continue
        # "word NN" is a tagged word, and "Well, text me" is prose.
        is_short = all(name.count("_") < 3 for name in names) and ", " not in line
        if names & {*_WORDS} or separator == " ":
            is_header = others & _TAGS and (others <= {*_TAGS, "id", "lemma"} or separator != " ")
        else:
            has_tags = any(map(str.isupper, line.split(separator)[1:])) and not line.isupper()
            is_header = not has_tags if others else ".tsv" in suffixes(path)
        if is_header and (is_short or others <= _TAGS):
            return separator
    return None


def _marks(given: Columns) -> set[str]:
    return {
        *_TEXTS,
        *_WORDS,
        *(heading(column) for column in given.values() if isinstance(column, str)),
    }


def _tag_name(name: str) -> str:
    name = re.sub(r"_?(tags?|labels?)$", "", name) or name.removesuffix("s")
    return _TAG_NAMES.get(name, name)


def _given(given: Columns, header: list[str], width: int, path: Path) -> dict[str, int]:
    places = {}
    for name, column in given.items():
        if isinstance(column, int) and column <= width:
            places[name] = column - 1
        elif heading(column) in header:
            places[name] = header.index(heading(column))
        else:
            raise ConceptAtlasError(
                f"{path} has {width} columns, and no column {column!r}."
                f"{did_you_mean(str(column), header)} Correct 'columns', which counts from 1."
            )
    words = next((place for place, name in enumerate(header) if name in _WORDS), 0)
    return places if "text" in places else {"word": words} | places


def _recognised(header: list[str], body: list[Row], path: Path) -> dict[str, int]:
    words, texts = (
        [header.index(name) for name in names if name in header] for names in (_WORDS, _TEXTS)
    )
    if words := [
        place for place in words if not all(str(row[place]).isdecimal() for _, row in body)
    ]:
        tags = {_tag_name(name): place for place, name in enumerate(header)}
        return {"word": words[0]} | {name: tags[name] for name in tags if name in _TAGS}
    width = len(body[0][1])
    prose = [place for place in range(width) if any(" " in str(row[place]) for _, row in body)]
    is_clear = len(texts) == 1 or (texts and header[texts[0]] == "text")
    if is_clear or width == 1 or (header and len(prose) == 1):
        place = texts[0] if is_clear else (prose or [0])[0]
        return {"word" if _holds_lists(body, place) else "text": place}
    raise ConceptAtlasError(
        f"{path} is a table, and it is unclear which of its {width} columns holds the text"
        f"{': ' * bool(header)}{', '.join(header)}. Head that one 'text', or name it as in "
        "'columns: {text: 2}'."
    )


def _holds_lists(body: list[Row], place: int) -> bool:
    return 2 * sum(bool(listed(cells[place])) for _, cells in body[:100]) > len(body[:100])


def _text(cell: object, line: int, path: Path) -> str:
    if isinstance(cell, list | dict):
        raise ConceptAtlasError(
            f"{path}, line {line}: the text is nested. Give one text in a cell."
        )
    return str(cell)


def _by_sentence(body: list[Row], places: dict[str, int], path: Path) -> dict[str, list[Any]]:
    places = {name: place for name, place in places.items() if _holds_lists(body, place)}
    columns: dict[str, list[Any]] = {name: [] for name in places}
    for line, cells in body:
        row = {name: listed(cells[place]) for name, place in places.items()}
        if (
            len({-1 if values is None else len(values) for values in row.values()}) > 1
            or None in row.values()
        ):
            raise ConceptAtlasError(
                f"{path}, line {line}: the lists of words and tags are broken, or differ in "
                "length. Give each word one tag."
            )
        if row["word"] and row["word"] != ["-DOCSTART-"]:
            for name, entries in row.items():
                columns[name].append(
                    ["_" if entry is None else str(entry) for entry in entries or ()]
                )
    return columns


def _by_word(body: list[Row], places: dict[str, int], header: list[str]) -> dict[str, list[Any]]:
    """A sentence ends at an empty row, or where a column of their numbers changes."""
    numbers = [place for place, name in enumerate(header) if _SENTENCE_NUMBER.fullmatch(name)][:1]
    columns: dict[str, list[Any]] = {name: [] for name in places}
    last_line, last_mark = -1, None
    for line, cells in body:
        if cells[places["word"]] == "-DOCSTART-":
            continue
        mark = next((cells[place] for place in numbers if cells[place]), last_mark)
        for name, place in places.items():
            if line > last_line + 1 or mark != last_mark:
                columns[name].append([])
            columns[name][-1].append(str(cells[place]) or "_")
        last_line, last_mark = line, mark
    return columns
