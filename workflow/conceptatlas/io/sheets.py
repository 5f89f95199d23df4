"""A data file's text, and the one reader of tables, whatever their format."""

import ast
import datetime
import io
import re
import unicodedata
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, cast

from conceptatlas.core.errors import ConceptAtlasError, did_you_mean
from conceptatlas.io.decoding import decoded
from conceptatlas.io.delimited import text_rows
from conceptatlas.io.limits import (
    MAX_BYTES,
    MAX_COLUMNS,
    MAX_ROWS,
    MAX_TABLE_ROWS,
    check_count,
    check_growth,
    check_size,
)
from conceptatlas.io.text_files import read_bytes
from conceptatlas.io.typed_tables import class_names, form_of, json_records, read_arrow

_ENTRY = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s,]+""")

Cell = str | list[Any] | dict[str, Any] | datetime.date | datetime.time | datetime.timedelta
Row = tuple[int, list[Cell]]
"""A line number, and that line's cells. A format that names its columns has them in row 0."""


def table_rows(
    path: Path,
    sheet: str | None = None,
    *,
    limit: int = MAX_BYTES,
    most_rows: int = MAX_TABLE_ROWS,
    separator: str | None = None,
) -> Iterator[Row]:
    """Yield the rows that are not empty, with every character of their cells."""
    form = form_of(path)
    if sheet is not None and form != "workbook":
        raise ConceptAtlasError(f"{path} is no Excel workbook, so it has no 'sheet'. Remove that.")
    rows: Iterable[Row]
    if form == "arrow":
        rows = _arrow_rows(path, limit, most_rows)
    elif form == "json":
        rows = _json_rows(path, limit)
    elif form == "workbook":
        rows = _workbook_rows(path, sheet, limit, most_rows)
    else:
        rows = cast(Iterable[Row], text_rows(_decoded(path, limit, most_rows), path, separator))
    for count, row in enumerate(rows):
        check_count(count, "rows", path, most_rows)
        if _is_filled(row[1]):
            yield row


def read_rows(
    path: Path, sheet: str | None = None, *, limit: int = MAX_BYTES, separator: str | None = None
) -> list[Row]:
    """Return `table_rows` without padding, and with each accent in one form."""
    rows: Iterator[Row] = (
        (number, [_composed(cell).strip() if isinstance(cell, str) else cell for cell in cells])
        for number, cells in table_rows(path, sheet, limit=limit, separator=separator)
    )
    return [row for row in rows if _is_filled(row[1])]


def read_text(path: Path) -> str:
    return _composed(_decoded(path, MAX_BYTES, MAX_ROWS))


def read_lines(path: Path) -> list[str]:
    """Split at line ends alone. ``splitlines`` would also cut at separators inside a text."""
    return re.split(r"\r\n|\r|\n", read_text(path))


def heading(cell: object) -> str:
    """Return a column's name in the form in which names are compared."""
    return re.sub(r'[\s_#:"-]+', "_", str(cell)).strip("_").casefold()


def listed(cell: Cell) -> list[Any] | None:
    """Return the list in a cell, also where Python or NumPy has printed it as text."""
    if not (isinstance(cell, str) and cell.startswith("[") and cell.endswith("]")):
        return cell if isinstance(cell, list) else None
    try:
        return [ast.literal_eval(entry) for entry in _ENTRY.findall(cell[1:-1])]
    except (ValueError, SyntaxError, MemoryError, RecursionError):
        return None


def as_cell(value: Any) -> Cell:
    if isinstance(value, list | dict | datetime.date | datetime.time | datetime.timedelta):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def _is_filled(cells: list[Any]) -> bool:
    return any(not isinstance(cell, str) or cell.strip(" \t") for cell in cells)


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)  # macOS stores an accent as a character of its own


def _decoded(path: Path, limit: int, most_lines: int) -> str:
    if (form := form_of(path)) in ("arrow", "workbook"):
        kind = "a Parquet or Arrow table" if form == "arrow" else "a workbook or an archive"
        raise ConceptAtlasError(f"{path} is {kind}, where text is needed. Save it as UTF-8 text.")
    content = read_bytes(path, limit)
    check_count(max(content.count(b"\n"), content.count(b"\r")), "lines", path, most_lines)
    # Files that were joined have a mark at each seam, and old ones end in Ctrl-Z.
    return decoded(content, path).replace("\ufeff", "").removesuffix("\x1a")


def _arrow_rows(path: Path, limit: int, most_rows: int) -> Iterator[Row]:
    table = read_arrow(path, limit, most_rows)
    classes = [class_names(table).get(name) for name in table.column_names]
    yield 0, [*table.column_names]
    parts = ([column.to_pylist() for column in batch.columns] for batch in table.to_batches())
    for number, row in enumerate(
        chain.from_iterable(zip(*columns, strict=True) for columns in parts), 1
    ):
        yield number, [as_cell(_named(*pair)) for pair in zip(row, classes, strict=True)]


def _named(value: Any, names: dict[int, str] | None) -> Any:
    if names and isinstance(value, list):
        return [_named(entry, names) for entry in value]
    return names.get(value) if names and isinstance(value, int) else value


def _json_rows(path: Path, limit: int) -> Iterator[Row]:
    # A field can first appear in the last record, and all records may not fit in memory.
    records = (record for _, record in json_records(path, limit) if isinstance(record, dict))
    names = [*dict.fromkeys(key for record in records for key in record)]
    check_count(len(names), "columns", path, MAX_COLUMNS)
    yield 0, [*names]
    for number, record in json_records(path, limit):
        if isinstance(record, dict) != bool(names):
            raise ConceptAtlasError(
                f"{path}, record {number}: some records have named fields, and some do not. "
                "Give all of them the same form."
            )
        values = map(record.get, names) if names else record if type(record) is list else [record]
        yield number, [*map(as_cell, values)]


def _workbook_rows(path: Path, sheet: str | None, limit: int, most_rows: int) -> list[Row]:
    import openpyxl

    content, sheets = read_bytes(path, limit), {}
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_growth(unpacked := sum(member.file_size for member in archive.infolist()), path)
            check_size(unpacked, path, limit)
        with warnings.catch_warnings(action="ignore"):  # of styles, which do not matter here
            workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            for page in workbook.worksheets:
                page.reset_dimensions()  # some programs write wrong ones
                rows = enumerate(islice(page.iter_rows(values_only=True), most_rows + 2), start=1)
                cells = ((line, [*map(as_cell, row)]) for line, row in rows)
                sheets[page.title] = [row for row in cells if _is_filled(row[1])]
    except (
        *(zipfile.BadZipFile, zlib.error, EOFError, OSError, NotImplementedError, RuntimeError),
        *(LookupError, TypeError, ValueError, SyntaxError),
    ) as error:
        raise ConceptAtlasError(
            f"{path} cannot be read as an .xlsx workbook ({error}). Save it as .xlsx without a "
            "password, or as 'CSV UTF-8'. Unpack it, if it is an archive."
        ) from error
    filled = [title for title, rows in sheets.items() if rows]
    if sheet is None and len(filled) <= 1:
        return sheets[filled[0]] if filled else []
    if sheet not in sheets:
        raise ConceptAtlasError(
            f"{path} has the sheets {', '.join(map(repr, filled))}. Choose one with 'sheet', or "
            f"save it as a file of its own.{did_you_mean(sheet or '', filled)}"
        )
    return sheets[sheet]
