"""Tables whose files name and type their columns: Parquet, Arrow, JSON and JSON lines."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa
import pyarrow.parquet as pq

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.decoding import decoded
from conceptatlas.io.limits import MAX_ROWS, check_count, check_growth, check_size
from conceptatlas.io.text_files import first_bytes, read_bytes

Form = Literal["arrow", "json", "workbook", "text"]

INDEX = ""  # the heading that pandas and R give to a frame's index
_PARQUET, _ARROW_FILE, _ARROW_STREAM = b"PAR1", b"ARROW1", b"\xff\xff\xff\xff"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_LINES = {".jsonl", ".ndjson"}
_RECORD_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"')
_ROWS_PER_BATCH = 1024


def form_of(path: Path) -> Form:
    start = first_bytes(path, 256)
    if start.startswith((_PARQUET, _ARROW_FILE, _ARROW_STREAM)):
        return "arrow"
    if start.startswith(_WORKBOOKS):
        return "workbook"
    is_named = suffixes(path) & {".json", *_JSON_LINES}
    return "json" if is_named or _RECORD_START.match(start) else "text"


def suffixes(path: Path) -> set[str]:
    return {suffix.lower() for suffix in path.suffixes}


def read_arrow(path: Path, limit: int, most_rows: int = MAX_ROWS) -> pa.Table:
    content, batches, size, rows = read_bytes(path, limit), [], 0, 0
    try:
        schema, parts = _batches(content)
        for batch in parts:
            check_growth(size := size + batch.nbytes, path)
            check_size(size, path, limit)
            check_count(rows := rows + len(batch), "rows", path, most_rows)
            batch.validate(full=True)
            batches.append(batch)
        return with_plain_index(pa.Table.from_batches(batches, schema))
    except (pa.ArrowException, OSError, ValueError) as error:
        raise ConceptAtlasError(
            f"{path} is damaged or incomplete ({error}). Download or save it again."
        ) from error


def _batches(content: bytes) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
    if content.startswith(_PARQUET):
        file = pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True)
        return file.schema_arrow, file.iter_batches(_ROWS_PER_BATCH)
    if content.startswith(_ARROW_STREAM):
        stream = pa.ipc.open_stream(content)
        return stream.schema, iter(stream)
    file = pa.ipc.open_file(content)
    return file.schema, map(file.get_batch, range(file.num_record_batches))


def with_plain_index(table: pa.Table) -> pa.Table:
    names = [INDEX if name == "__index_level_0__" else name for name in table.column_names]
    return table.rename_columns(names).replace_schema_metadata(table.schema.metadata)


def class_names(table: pa.Table) -> dict[str, dict[int, str]]:
    """Return the names behind each column of numbered classes, as Hugging Face stores them."""
    found = {}
    with suppress(AttributeError, KeyError, TypeError, ValueError):
        features = json.loads(table.schema.metadata[b"huggingface"])["info"]["features"]
        for column, feature in features.items():
            feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if isinstance(names := feature.get("names"), list):
                found[column] = dict(enumerate(names))
    return found


def json_records(path: Path, limit: int) -> Iterator[tuple[int, Any]]:
    """Yield each record with its line, or with its number where one value holds them all."""
    values = _json_values(path, limit)
    if (first := next(values, None)) is None:
        return
    if (second := next(values, None)) is None and not (
        isinstance(first[1], dict) and suffixes(path) & _JSON_LINES
    ):
        yield from enumerate(_records_in(first[1], path), start=1)
        return
    for found in (filter(None, (first, second)), values):
        for line, value in found:
            is_several = isinstance(value, list) and value and isinstance(value[0], dict)
            yield from ((line, record) for record in (value if is_several else [value]))


def json_mapping(path: Path, limit: int) -> dict[str, Any] | None:
    """Return the file's one object, if each of its keys has a plain value or a list of them."""
    values = _json_values(path, limit) if form_of(path) == "json" else iter(())
    _, content = next(values, (0, None))
    if not isinstance(content, dict) or next(values, None) or suffixes(path) & _JSON_LINES:
        return None
    firsts = (
        next(iter(value), 0) if isinstance(value, list) else value for value in content.values()
    )
    return None if any(isinstance(first, dict | list) for first in firsts) else content


def _json_values(path: Path, limit: int) -> Iterator[tuple[int, Any]]:
    """Yield the file's one value, or the value of each of its lines, with that line's number."""
    text, number = decoded(read_bytes(path, limit), path), 0
    try:
        try:
            yield from [(1, json.loads(text))] if text.strip() else ()
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":  # which is what a second line of JSON is
                raise
            for number, line in enumerate(io.StringIO(text, newline=None), start=1):
                yield from [(number, json.loads(line))] if line.strip() else ()
    except (ValueError, RecursionError) as error:
        raise ConceptAtlasError(
            f"{path}, line {number or getattr(error, 'lineno', 1)}: this is not a whole JSON "
            f"record ({getattr(error, 'msg', error)}). Correct it, or download the file again."
        ) from None


def _records_in(value: Any, path: Path) -> list[Any]:
    """Undo each way in which pandas lays a frame out, and the wrapping in "data"."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    try:
        if isinstance(rows := value.get("data"), list) and "columns" in value:
            names = [INDEX, *map(str, value["columns"])]
            labelled = zip(value.get("index", range(len(rows))), rows, strict=True)
            return [dict(zip(names, [label, *row], strict=True)) for label, row in labelled]
        if isinstance(rows, list | dict):
            return rows if isinstance(rows, list) else [rows]
        if all(isinstance(column, list) for column in value.values()):
            if any(column and isinstance(column[0], dict) for column in value.values()):
                return [value]
            return [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
    except (TypeError, ValueError):
        raise ConceptAtlasError(
            f"{path} has rows or columns of different lengths. Save it as a list of records."
        ) from None
    if all(isinstance(inner, dict) for inner in value.values()):
        return _by_two_keys(value, path)
    return [value]


def _by_two_keys(value: dict[str, dict[str, Any]], path: Path) -> list[dict[str, Any]]:
    inner = next(iter(value.values()))
    is_numbered = [all(map(str.isdecimal, keys)) for keys in (value, inner)]
    if is_numbered[0] == is_numbered[1]:
        raise ConceptAtlasError(
            f"{path} leaves open which keys name its rows, and which its columns. Save it with "
            "reset_index().to_json(orient='records')."
        )
    # The numbered keys are the rows, but in a bare matrix they are the dimensions.
    is_matrix = all(
        isinstance(cell, int | float) for cells in value.values() for cell in cells.values()
    )
    if is_numbered[0] != is_matrix:
        return [{INDEX: label} | row for label, row in value.items()]
    return [
        {INDEX: row} | {name: column.get(row) for name, column in value.items()} for row in inner
    ]
