"""A list with one entry to a line, or a table of which one named column is that list."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.limits import MAX_BENCHMARK_BYTES
from conceptatlas.io.sheets import Row, heading, read_lines, read_rows, table_rows
from conceptatlas.io.text import first_few
from conceptatlas.io.typed_tables import form_of, suffixes

_ROWS_ABOVE_A_HEADER = 5


class Columns(NamedTuple):
    values: dict[str, list[str]]
    is_headed: bool
    warnings: list[str]  # of what the file holds besides


def is_table(path: Path) -> bool:
    return form_of(path) != "text" or bool({".csv", ".tsv"} & suffixes(path))


def first_cells(path: Path) -> set[str]:
    """Return all that could be a heading of this file, which is nothing unless it is a table."""
    rows = table_rows(path, limit=MAX_BENCHMARK_BYTES) if is_table(path) else ()
    return {heading(cell) for _, cells in islice(rows, _ROWS_ABOVE_A_HEADER) for cell in cells}


def read_columns(
    path: Path, main: Sequence[str], more: Sequence[str] = (), *, as_typed: bool = False
) -> Columns:
    """Return the column with a heading of ``main``, by the first of those, and any of ``more``.

    With ``as_typed``, a cell keeps the line breaks at its ends.
    """
    rows = _rows(path, main, as_typed)
    for place, (number, cells) in enumerate(rows[:_ROWS_ABOVE_A_HEADER]):
        headings = [*map(heading, cells)]
        found = [column for column, name in enumerate(headings) if name in main]
        if not found or (place and len(cells) == 1 and _is_an_entry(rows[: place + 1], main[0])):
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
        values = {key: _column(body, at, len(cells), key, path) for key, at in wanted.items()}
        return Columns(values, True, _passed_over(rows[: place + 1], wanted, main[0], path))
    if rows and rows[0][0] == 0:  # the format names its columns
        named = [column for column, name in enumerate(rows[0][1]) if name]
        if len(named) > 1:
            raise ConceptAtlasError(
                f"{path} has the columns {', '.join(map(str, rows[0][1]))}. Name the right one "
                f"'{main[0]}'."
            )
        entries = _column(rows[1:], next(iter(named), 0), len(rows[0][1]) or 1, main[0], path)
        return Columns({main[0]: entries}, True, [])
    if wide := next((number for number, cells in rows if any(cells[1:])), None):
        raise ConceptAtlasError(
            f"{path}, line {wide} has several cells, and no column is headed '{main[0]}'. Add a "
            "header, and put a cell that holds the separator in quotes."
        )
    return Columns({main[0]: _column(rows, 0, 1, main[0], path)}, False, [])


def _is_an_entry(rows: list[Row], plainest: str) -> bool:
    """Whether the last row belongs to the list, and is no heading below a title."""
    (first, _), (last, (cell,)) = rows[0], rows[-1]
    are_words = all(str(cells[0]).isalpha() and str(cells[0]).islower() for _, cells in rows)
    return heading(cell) != plainest or (are_words and last - first == len(rows) - 1)


def _passed_over(rows: list[Row], used: dict[str, int], plainest: str, path: Path) -> list[str]:
    *titles, (number, header) = rows
    skipped = [str(cells[0]) for _, cells in titles]
    if number and len(header) == 1 and heading(header[0]) != plainest:
        skipped.append(str(header[0]))
    unused = [str(name) for at, name in enumerate(header) if name and at not in used.values()]
    warnings = {"skipped as headings": skipped, "these columns are not read": unused}
    return [
        f"In {path.name}, {text}: {first_few(names)}." for text, names in warnings.items() if names
    ]


def _rows(path: Path, main: Sequence[str], as_typed: bool) -> list[Row]:
    if not is_table(path):
        lines = [(number, line.strip()) for number, line in enumerate(read_lines(path), start=1)]
        filled = [(number, line) for number, line in lines if line]
        firsts = (re.split(r"[,;\t|]", line) for _, line in filled[:_ROWS_ABOVE_A_HEADER])
        if not any(len(cells) > 1 and {*map(heading, cells)} & {*main} for cells in firsts):
            return [
                (number, [line] if as_typed else [*line.split("\t")]) for number, line in filled
            ]
    if not as_typed:
        return read_rows(path)
    # Delimited text cannot tell padding from a space that was meant.
    padding = " \t" if form_of(path) == "text" else ""

    def kept(cell: str) -> str:
        return unicodedata.normalize("NFC", cell).replace("\r\n", "\n").strip(padding)

    return [
        (number, [kept(cell) if isinstance(cell, str) else cell for cell in cells])
        for number, cells in table_rows(path)
    ]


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
