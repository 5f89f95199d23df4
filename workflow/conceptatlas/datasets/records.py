"""A benchmark's file as records, from TSV, CSV, JSON, JSON lines or Parquet."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.examples import LABEL_KEYS, Record
from conceptatlas.io.sheets import decoded, delimiter_of, json_values, read_bytes

MAX_BYTES = 2**30  # MNLI's training file has 0.4 of that
_LINES_BEFORE_A_HEADER = 5
_QUOTED = re.compile(r'"(?:[^"]|"")*"')


def read_records(path: Path, default_header: Sequence[str] = ()) -> Iterator[tuple[str, Record]]:
    """Yield where each record is, and its fields. ``default_header`` is for a file with none."""
    content = read_bytes(path, MAX_BYTES)
    if content.startswith(b"PK\x03\x04"):
        raise ConceptAtlasError(f"{path} is an archive or a workbook. Give the file inside it.")
    if content.startswith(b"PAR1"):
        yield from _numbered(_parquet(content, path))
    elif content[:200].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith((b"{", b"[")):
        yield from _json(content, path)
    else:
        yield from _table(decoded(content, path), default_header, path)


def _numbered(records: Sequence[Any]) -> Iterator[tuple[str, Record]]:
    return ((f"record {count}", record) for count, record in enumerate(records, start=1))


def _parquet(content: bytes, path: Path) -> list[Record]:
    try:
        return pq.ParquetFile(pa.BufferReader(content)).read().to_pylist()
    except (pa.ArrowException, OSError) as error:
        raise ConceptAtlasError(f"{path} is damaged ({error}). Download it again.") from error


def _json(content: bytes, path: Path) -> Iterator[tuple[str, Record]]:
    """The text is not normalised, since answers are given by their place in it."""
    try:
        found = []
        for _, value in json_values(content.decode(json.detect_encoding(content))):
            value = value.get("data", value) if isinstance(value, dict) else value
            found += value if isinstance(value, list) else [value]
    except (ValueError, RecursionError) as error:
        raise ConceptAtlasError(f"{path} is not valid JSON ({error}). Download it again.") from None
    return _numbered(found)


def _table(text: str, default_header: Sequence[str], path: Path) -> Iterator[tuple[str, Record]]:
    rows = [(number, cells) for number, cells in _cells(text, path) if any(map(str.strip, cells))]
    names = [[cell.strip().lower() for cell in cells] for _, cells in rows[:_LINES_BEFORE_A_HEADER]]
    start = next((place + 1 for place, row in enumerate(names) if {*row} & {*LABEL_KEYS}), 0)
    header = names[start - 1] if start else default_header
    if rows and not header:
        raise ConceptAtlasError(
            f"{path} has no header that names a column of labels. Give a training or development "
            "file as it was published; the test files have no labels."
        )
    for number, cells in rows[start:]:
        if len(cells) < len(header) or any(map(str.strip, cells[len(header) :])):
            raise ConceptAtlasError(
                f"{path}, line {number}: {len(cells)} columns in place of {len(header)}. "
                "Correct the line, or download the file again."
            )
        yield f"line {number}", dict(zip(header, map(str.strip, cells), strict=False))


def _cells(text: str, path: Path) -> list[tuple[int, list[str]]]:
    lines = re.split(r"\r\n|\r|\n", text)
    first = [*filter(None, lines[:200])]
    if 2 * sum("\t" in line for line in first) >= len(first):
        rows = [line.split("\t") for line in lines]
        # GLUE's quotes are plain text. Only a spreadsheet would have enclosed every one of them.
        if all(_QUOTED.fullmatch(cell) for row in rows for cell in row if '"' in cell):
            rows = [
                [cell[1:-1].replace('""', '"') if '"' in cell else cell for cell in row]
                for row in rows
            ]
        return list(enumerate(rows, start=1))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter_of(text), strict=True)
    try:
        return [(reader.line_num, row) for row in reader]
    except csv.Error as error:
        raise ConceptAtlasError(
            f"{path}, line {reader.line_num}: {error}. Give the file as it was published."
        ) from None
