"""A list with one entry to a line, or a table of which one named column is that list."""

from collections.abc import Sequence
from pathlib import Path

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.sheets import Row, heading, read_lines, read_rows
from conceptatlas.io.typed_tables import form_of, suffixes

_ROWS_ABOVE_A_HEADER, _WORDS_OF_A_TERM = 5, 3


def is_table(path: Path) -> bool:
    return form_of(path) != "text" or bool({".csv", ".tsv"} & suffixes(path))


def read_columns(path: Path, main: Sequence[str], more: Sequence[str] = ()) -> dict[str, list[str]]:
    """Return the column with a heading of ``main``, by the first of those, and any of ``more``."""
    rows = _rows(path, main)
    for place, (number, cells) in enumerate(rows[:_ROWS_ABOVE_A_HEADER]):
        headings = [*map(heading, cells)]
        found = [column for column, name in enumerate(headings) if name in main]
        # Further down, only the plainest heading is told from an entry.
        if not found or (place and len(cells) == 1 and headings[0] != main[0]):
            continue
        if main[0] in headings:
            found = [headings.index(main[0])]
        if len(found) > 1:
            raise ConceptAtlasError(
                f"{path}, line {number}: several columns could hold the {main[0]}s. "
                f"Head the right one '{main[0]}'."
            )
        wanted = {main[0]: found[0]} | {key: headings.index(key) for key in more if key in headings}
        body = [row for row in rows[place + 1 :] if [*map(heading, row[1])] != headings]
        return {key: _column(body, column, len(cells), key, path) for key, column in wanted.items()}
    if rows and rows[0][0] == 0:  # the format names its columns
        named = [column for column, name in enumerate(rows[0][1]) if name]
        if len(named) > 1:
            raise ConceptAtlasError(
                f"{path} has the columns {', '.join(map(str, rows[0][1]))}. Name the right one "
                f"'{main[0]}'."
            )
        return {main[0]: _column(rows[1:], named[0], len(rows[0][1]), main[0], path)}
    if wide := next((number for number, cells in rows if any(cells[1:])), None):
        raise ConceptAtlasError(
            f"{path}, line {wide} has several cells, and no column is headed '{main[0]}'. Add a "
            "header, and put a cell that holds the separator in quotes."
        )
    entries = _column(rows, 0, 1, main[0], path)
    first, *lengths = [len(entry.split()) for entry in entries or [""]]
    # Only above short entries does a title stand out.
    is_title = len(lengths) > 1 and first - 1 > max(lengths) <= _WORDS_OF_A_TERM
    if is_title or (entries and heading(entries[0]) in more):
        raise ConceptAtlasError(
            f"{path} starts with '{entries[0]}', which may be a title. Put a line '{main[0]}' "
            f"above the first {main[0]}."
        )
    return {main[0]: entries}


def _rows(path: Path, main: Sequence[str]) -> list[Row]:
    if is_table(path):
        return read_rows(path)
    lines = [(number, line.strip()) for number, line in enumerate(read_lines(path), start=1)]
    filled = [(number, line) for number, line in lines if line]
    for _, line in filled[:_ROWS_ABOVE_A_HEADER]:
        first, *others = line.replace(";", ",").replace("\t", ",").split(",")
        if others and {*map(heading, [first, *others])} & {*main}:
            return read_rows(path)
    return [(number, [*line.split("\t")]) for number, line in filled]


def _column(rows: list[Row], column: int, width: int, name: str, path: Path) -> list[str]:
    found = []
    for number, cells in rows:
        cell = cells[column] if column < len(cells) else ""
        if any(cells[width:]):
            problem = "more cells than the header. Put a cell that holds the separator in quotes."
        elif isinstance(cell, list | dict):
            problem = f"a list as its {name}. Give each {name} a row of its own."
        elif not isinstance(cell, str):
            problem = "a date or a time. Format the column as text, and type that cell again."
        elif not cell:
            problem = f"no {name}. Fill it in, or delete the line."
        else:
            found.append(cell)
            continue
        raise ConceptAtlasError(f"{path}, line {number} has {problem}")
    return found
