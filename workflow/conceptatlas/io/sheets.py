"""A data file's text, JSON values or cells (CSV, TSV or Excel), however it was saved."""

import csv
import datetime
import io
import json
import logging
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bs4 import UnicodeDammit

from conceptatlas.core.errors import ConceptAtlasError, did_you_mean
from conceptatlas.io.limits import read_at_most
from conceptatlas.io.text_files import open_bytes

logger = logging.getLogger(__name__)

MAX_BYTES = 256 * 2**20
_SEPARATORS = ["\t", ",", ";", "|"]
_CHARACTERS_TO_SNIFF = 2**15
_NEXT_VALUE = re.compile(r"[^\s,\[\]\ufeff\x1a]")
_SEPARATOR_HINT = re.compile(r"\A\"?sep=(.)\"?[^\S\r\n]*(?=[\r\n])", re.IGNORECASE)
_OLD_EXCEL, _ZIP = b"\xd0\xcf\x11\xe0", b"PK\x03\x04"

Cell = str | datetime.date | datetime.time | datetime.timedelta
Row = tuple[int, list[Cell]]
"""A line number, and that line's cells without padding."""


def read_rows(path: Path, sheet: str | None = None) -> list[Row]:
    """Return the rows that are not empty. Only a workbook's dates are anything but text."""
    content = read_bytes(path)
    if content.startswith((_ZIP, _OLD_EXCEL)):
        rows = _workbook_rows(content, path, sheet)
    elif sheet is not None:
        raise ConceptAtlasError(f"{path} is no Excel workbook, so it has no 'sheet'. Remove that.")
    else:
        rows = _text_rows(decoded(content, path), path)
    return _filled(rows)


def read_text(path: Path) -> str:
    return decoded(read_bytes(path), path)


def read_lines(path: Path) -> list[str]:
    """Split at line ends alone. ``splitlines`` would also cut at separators inside a text."""
    return re.split(r"\r\n|\r|\n", read_text(path))


def read_bytes(path: Path, limit: int | None = None) -> bytes:
    limit = limit or MAX_BYTES
    with open_bytes(path) as stream:
        content = read_at_most(stream, limit + 1)
    check_size(len(content), path, limit)
    return content


def _filled(rows: list[Row]) -> list[Row]:
    stripped = (
        (number, [cell.strip() if isinstance(cell, str) else cell for cell in cells])
        for number, cells in rows
    )
    return [(number, cells) for number, cells in stripped if any(cell != "" for cell in cells)]


def check_size(size: int, path: Path, limit: int | None = None) -> None:
    if size > (limit := limit or MAX_BYTES):
        raise ConceptAtlasError(
            f"{path} holds more than {limit:,} bytes, the limit for a data file. "
            "Check that it is the right file, or split it."
        )


def decoded(content: bytes, path: Path) -> str:
    found = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    text = found.unicode_markup or ""
    if not (found.original_encoding or "utf-8").startswith("utf"):
        # Some accents are valid UTF-8, so the file mixes encodings and no guess can be right.
        if not content.decode("utf-8", "ignore").isascii():
            line = content.decode("utf-8", "replace").partition("\ufffd")[0].count("\n") + 1
            raise ConceptAtlasError(
                f"{path}, line {line}: the text is not valid UTF-8. Save the file as UTF-8."
            )
        logger.warning(
            "%s is not UTF-8, and is read as %s. If that is wrong, save it as UTF-8",
            *(path, str(found.original_encoding).title()),
        )
    if "\0" in text:
        raise ConceptAtlasError(f"{path} is not text. Save it as UTF-8 text.")
    text = unicodedata.normalize("NFC", text)  # macOS stores an accent as a character of its own
    # Files that were joined have a mark at each seam, and old ones end in Ctrl-Z.
    return text.replace("\ufeff", "").removesuffix("\x1a")


def _text_rows(text: str, path: Path) -> list[Row]:
    if hint := _SEPARATOR_HINT.match(text):
        text, separator = text[hint.end() :], hint[1]
    else:
        separator = delimiter_of(text)
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    rows: list[Row] = []
    line = 1
    try:
        for cells in reader:
            rows.append((line, [*cells]))
            line = reader.line_num + 1
    except csv.Error as error:
        raise ConceptAtlasError(
            f"{path}, line {line}: a quote is not closed where its cell ends ({error}). "
            'Write a cell that holds a quote in quotes, and double that quote: """".'
        ) from None
    return rows


def delimiter_of(text: str) -> str:
    from clevercsv import Detector

    sample = text[:_CHARACTERS_TO_SNIFF]
    dialect = Detector().detect(sample, delimiters=_SEPARATORS, method="consistency")
    return (dialect and dialect.delimiter) or ","


def json_values(text: str) -> Iterator[tuple[int, Any]]:
    """Yield each value with its line, from JSON lines or a list. A wrong one raises ValueError."""
    decoder, position, line = json.JSONDecoder(), 0, 1
    while (start := _NEXT_VALUE.search(text, position)) is not None:
        line += text.count("\n", position, start.start())
        value, position = decoder.raw_decode(text, start.start())
        yield line, value
        line += text.count("\n", start.start(), position)


def _workbook_rows(content: bytes, path: Path, sheet: str | None) -> list[Row]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_size(sum(member.file_size for member in archive.infolist()), path)
        with warnings.catch_warnings(action="ignore"):  # of styles, which do not matter here
            workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            sheets = {}
            for page in workbook.worksheets:
                page.reset_dimensions()  # some programs write wrong ones
                rows = enumerate(page.iter_rows(values_only=True), start=1)
                sheets[page.title] = _filled([(line, [*map(_cell, row)]) for line, row in rows])
    except (zipfile.BadZipFile, KeyError, ValueError, OSError, SyntaxError) as error:
        raise ConceptAtlasError(
            f"{path} cannot be read as an .xlsx workbook ({error}). "
            "Save it as .xlsx without a password, or as 'CSV UTF-8'."
        ) from error
    filled = [title for title, rows in sheets.items() if rows]
    if sheet is None and len(filled) <= 1:
        return sheets[filled[0]] if filled else []
    if sheet not in sheets:
        raise ConceptAtlasError(
            f"{path} has the sheets {', '.join(map(repr, filled))}. Choose one of them, as in "
            f"{{path: {path}, sheet: NAME}}.{did_you_mean(sheet or '', filled)}"
        )
    return sheets[sheet]


def _cell(value: object) -> Cell:
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)
