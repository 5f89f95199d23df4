"""A benchmark's file as records, from any kind of table."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.examples import LABEL_KEYS, Record, StoredClass
from conceptatlas.io.limits import MAX_BENCHMARK_BYTES, MAX_TABLE_ROWS
from conceptatlas.io.sheets import Row, read_rows
from conceptatlas.io.typed_tables import class_names, form_of, json_records, read_arrow

_LINES_BEFORE_A_HEADER = 5


def read_records(
    path: Path, default_header: Sequence[str] = (), keys: Sequence[str] = LABEL_KEYS
) -> Iterator[tuple[str, Record]]:
    """Yield where each record is, and its fields.

    One of ``keys`` marks the header. ``default_header`` is for a file with none.
    """
    # Typed text is left as it is, since answers are given by their place in it.
    if (form := form_of(path)) == "json":
        found = json_records(path, MAX_BENCHMARK_BYTES)
    elif form == "arrow":
        found = enumerate(_arrow_records(path), start=1)
    else:
        return _below_a_header(path, default_header, keys)
    return ((f"record {number}", record) for number, record in found)


def _arrow_records(path: Path) -> Iterator[Record]:
    table = read_arrow(path, MAX_BENCHMARK_BYTES, MAX_TABLE_ROWS)
    classes = {
        name: names for name, names in class_names(table).items() if name in table.column_names
    }

    def named(value: Any, names: dict[int, str]) -> Any:
        if isinstance(value, list):
            return [named(entry, names) for entry in value]
        return StoredClass(value, names.get(value)) if isinstance(value, int) else value

    for record in table.to_pylist():
        yield record | {column: named(record[column], names) for column, names in classes.items()}


def _below_a_header(
    path: Path, default_header: Sequence[str], keys: Sequence[str]
) -> Iterator[tuple[str, Record]]:
    rows = read_rows(path, limit=MAX_BENCHMARK_BYTES)
    names = [[str(cell).lower() for cell in cells] for _, cells in rows[:_LINES_BEFORE_A_HEADER]]
    start = next((place + 1 for place, row in enumerate(names) if {*row} & {*keys}), 0)
    header = names[start - 1] if start else default_header
    if rows and not header:
        raise ConceptAtlasError(
            f"{path} has no header that names a column of {keys[0]}s. Give a training or "
            "development file as it was published; the test files have no labels."
        )
    is_padded = form_of(path) == "workbook"  # which stores no empty cell at a row's end
    for number, cells in _mended(rows[start:], len(header)):
        cells = cells + [""] * (len(header) - len(cells)) * is_padded
        if len(cells) < len(header) or any(cells[len(header) :]):
            raise ConceptAtlasError(
                f"{path}, line {number}: {len(cells)} columns in place of {len(header)}. "
                "Correct the line, or download the file again."
            )
        yield f"line {number}", dict(zip(header, cells, strict=False))


def _mended(rows: list[Row], width: int) -> Iterator[Row]:
    """Join the halves of a row that a line break inside a quotation has cut, as in GLUE's QQP."""
    remaining = iter(rows)
    for number, cells in remaining:
        if len(cells) < width and str(cells[-1]).count('"') % 2:
            _, (rest, *others) = next(remaining, (0, [""]))
            cells = [*cells[:-1], f"{cells[-1]}\n{rest}".strip('"').strip(), *others]
        yield number, cells
