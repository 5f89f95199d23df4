"""Vectors in a table: with a column of lists or one for each dimension, and any other columns."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.core.errors import ConceptAtlasError, did_you_mean
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.io.limits import check_shape
from conceptatlas.io.sheets import Cell, Row, as_cell, heading
from conceptatlas.io.text import first_few
from conceptatlas.io.typed_tables import INDEX

logger = logging.getLogger(__name__)

NUMBER = re.compile(r'"?[-+]?((\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|nan|inf(inity)?)"?', re.I | re.A)
TOKEN_HEADINGS = {"token", "tokens", "word", "words", "term", "text", "vocab", "vocabulary"}
ROW_NUMBERS = {INDEX, "unnamed_0", "index", "idx", "id", "row", "token_id"}
STATISTICS = {"count", "freq", "frequency", "rank", "norm", "weight"}
_NO_DIMENSIONS = {*ROW_NUMBERS, *STATISTICS, "label"}
# A list as JSON, Python, NumPy or torch prints it, or as bare numbers.
_BRACKETS = r"^\s*(?:array|tensor)?[\[({]*\s*|\s*(?:\],\s*dtype=.*|[\])}]*)\s*$"
_BETWEEN_VALUES = r"\s*[,;]\s*|\s+"
_NUMPY_SCALAR = r"np\.float\d+\(([^)]*)\)"
_SAMPLE_ROWS, _TITLE_ROWS, _VALUES_PER_BATCH = 200, 6, 2**18

Read = tuple[np.ndarray, list[str | None] | None]


def frame_of(rows: Iterator[Row], origin: object) -> pa.Table:
    """Gather rows into a table, without any title. Columns that have no header are numbered."""
    first = [*islice(rows, _TITLE_ROWS + 1)]
    is_typed = bool(first) and first[0][0] == 0  # row 0 is a header that the format itself names
    is_data = [number > 0 and (is_typed or _holds_values(cells)) for number, cells in first]
    if not any(is_data):
        shown = f"line {first[0][0]}: {str(first[0][1])[:60]}" if first else "it is empty"
        raise not_vectors(origin, shown)
    start = is_data.index(True)
    start += not is_typed and start + 1 < len(first) and counts_columns(first[start][1])
    width, above = len(_trimmed(first[start][1])), first[:start]
    # Between a header and the values, there can be a row of units.
    headers = [row for row in above if len(row[1]) >= width - 1 and sum(map(bool, row[1])) > 1]
    named = [row for row in headers if TOKEN_HEADINGS & {*map(heading, row[1])}]
    header = above[0] if is_typed else next(iter(named or headers[::-1]), None)
    for number, cells in (row for row in above if row is not header):
        logger.warning("%s, line %d: skipped as a title: %r", origin, number, str(cells[0])[:60])
    names = [f"column {place + 1}" for place in range(len(first[start][1]))]
    if header:  # R writes no heading above the row names, so its header is one cell short
        names = [INDEX] * (len(header[1]) < width) + [*map(str, header[1])]
    rows, batches, count = chain(first[start:], rows), [], 0
    while batch := [*islice(rows, max(1, _VALUES_PER_BATCH // max(width, 512)))]:
        check_shape((count := count + len(batch), max(2, len(names))), origin)
        cells = [_fitted(row, len(names), width, origin) for row in batch if row[1] != names]
        batches.append([_array(column, batch[0][0], origin) for column in zip(*cells, strict=True)])
    try:
        columns = [pa.chunked_array(parts) for parts in zip(*filter(None, batches), strict=True)]
    except pa.ArrowException as error:
        raise not_vectors(origin, f"a column changes its kind: {error}") from None
    return pa.Table.from_arrays(columns, names)


def table_vectors(table: pa.Table, settings: SourceSettings, origin: object) -> Read:
    """Return the matrix, and the tokens if the table has a column of them."""
    names, kinds = table.column_names, [*map(_kind, table.columns)]
    texts = [place for place, kind in enumerate(kinds) if kind == "text"]
    token = token_column(names, texts, settings.token_column, origin, kinds)
    others = [place for place in range(len(names)) if place != token]
    if settings.vector_columns:
        chosen = _matching(names, others, settings.vector_columns, origin)
    else:
        chosen = _dimensions(table, others, kinds, origin)
    if unused := [names[place] for place in others if place not in chosen and names[place]]:
        logger.info("%s: these columns are not used: %s", origin, first_few(unused))
    if len(chosen) == 1 and kinds[chosen[0]] != "number":
        vectors = _from_lists(table.column(chosen[0]), names[chosen[0]], origin)
    else:
        check_shape((len(table), len(chosen)), origin)
        vectors = np.empty((len(table), len(chosen)), np.float32)
        for dimension, place in enumerate(chosen):
            vectors[:, dimension] = _floats(table.column(place), names[place], 1, origin)
    return vectors, None if token is None else _tokens(table.column(token), origin)


def token_column(
    names: Sequence[str],
    texts: Sequence[int],
    chosen: str | None,
    origin: object,
    kinds: Sequence[str] = (),
) -> int | None:
    """Find the column of tokens: ``chosen``, one with a usual heading, or else one of text."""
    headings = [*map(heading, names)]
    if chosen is not None and heading(chosen) not in headings:
        raise ConceptAtlasError(
            f"{origin} has no column '{chosen}'.{did_you_mean(chosen, names)} Set 'token_column' "
            f"to one of: {first_few(names)}."
        )
    wanted = {heading(chosen)} if chosen else TOKEN_HEADINGS
    named = [
        place
        for place, name in enumerate(headings)
        if name in wanted and kinds[place : place + 1] != ["list"]
    ]
    found = (
        [place for place in named if place in texts]
        or named
        or [place for place in texts if headings[place] in (INDEX, "unnamed_0")]
        or texts
    )
    if len(found) > 1:
        raise ConceptAtlasError(
            f"In {origin}, several columns could hold the tokens. Set 'token_column' to one of: "
            f"{first_few([names[place] for place in found])}."
        )
    return found[0] if found else None


def counts_columns(cells: Sequence[object]) -> bool:
    """Say whether a row's numbers are 0, 1, 2, ..., as pandas heads a matrix."""
    numbers = [cell for cell in cells if isinstance(cell, str) and NUMBER.fullmatch(cell)]
    runs = ([*map(str, range(first, first + len(numbers)))] for first in (0, 1))
    return len(numbers) > 1 and numbers in runs


def series_of(name: str) -> str:
    """Return what d1, d2 and d300 have in common."""
    return re.sub(r"\d+", "*", name.strip().strip('"'))


def not_vectors(origin: object, reason: str) -> ConceptAtlasError:
    return ConceptAtlasError(
        f"{origin} is not a vector file ({reason}). Each line needs a token and then its values, "
        "as in 'the 0.418 0.249', or a table a column of lists or one for each dimension."
    )


def _holds_values(cells: list[Cell]) -> bool:
    kinds = Counter(map(_kind_of_cell, cells))
    return kinds["list"] > 0 or 2 <= kinds["number"] >= kinds["text"]


def _kind_of_cell(cell: object) -> str:
    if not isinstance(cell, str):
        is_list = isinstance(cell, list) and len(cell) > 1 and type(cell[0]) in (int, float)
        return "list" if is_list else "other"
    if NUMBER.fullmatch(cell.strip()):
        return "number"
    values = re.split(
        _BETWEEN_VALUES, re.sub(_BRACKETS, "", re.sub(_NUMPY_SCALAR, r"\1", cell)), maxsplit=2
    )
    is_list = len(values) > 1 and all(map(NUMBER.fullmatch, values[:2]))
    return "list" if is_list else "text" if cell else "other"


def _kind(column: pa.ChunkedArray) -> str:
    if (
        pa.types.is_integer(column.type)
        or pa.types.is_floating(column.type)
        or pa.types.is_decimal(column.type)
    ):
        return "number"
    sample = column.take(
        np.unique(np.linspace(0, len(column) - 1, min(len(column), _SAMPLE_ROWS), dtype=int))
    )
    kinds = Counter(
        _kind_of_cell(as_cell(cell)) for cell in sample.to_pylist() if type(cell) is not bool
    )
    kinds.pop("other", None)
    return max(sorted(kinds, reverse=True), key=kinds.__getitem__, default="other")


def _trimmed(cells: list[Cell]) -> list[Cell]:
    return cells[: max(place + 1 for place, cell in enumerate(cells) if cell != "")]


def _fitted(row: Row, width: int, filled: int, origin: object) -> list[Cell]:
    number, cells = row
    if any(cells[width:]) or len(cells) < filled - 1:
        raise ConceptAtlasError(
            f"{origin}, line {number}: {len(cells)} cells in place of {width}. Repair or delete "
            "the line, and put a token that holds the separator in quotes."
        )
    return cells[:width] + [""] * (width - len(cells))


def _array(cells: Sequence[Cell], line: int, origin: object) -> pa.Array:
    try:
        if any(type(cell) is list and _kind_of_cell(cell) == "list" for cell in cells[:8]):
            return pa.array([cell or None for cell in cells], pa.large_list(pa.float64()))
        return pa.array([*map(str, cells)], pa.large_string())
    except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
        raise not_vectors(origin, f"from line {line} on: {error}") from None


def _matching(
    names: Sequence[str], places: Sequence[int], wanted: Sequence[str], origin: object
) -> list[int]:
    found = []
    for pattern in wanted:
        matches = [
            place
            for place in places
            if names[place] == pattern or fnmatchcase(names[place], pattern)
        ]
        if not matches:
            raise ConceptAtlasError(
                f"{origin} has no column '{pattern}'.{did_you_mean(pattern, names)} Set "
                f"'vector_columns' to some of: {first_few(names)}."
            )
        found += matches
    return [*dict.fromkeys(found)]


def _dimensions(
    table: pa.Table, places: Sequence[int], kinds: Sequence[str], origin: object
) -> list[int]:
    names = table.column_names
    lists, numbers = (
        [place for place in places if kinds[place] == kind] for kind in ("list", "number")
    )
    numbers = [place for place in numbers if heading(names[place]) not in _NO_DIMENSIONS]
    series, length = (
        Counter(series_of(names[place]) for place in numbers).most_common(1) or [("", 0)]
    )[0]
    if len(lists) == 1 and length < 2:
        return lists
    whole = [place for place in numbers if _is_whole(table.column(place))]
    if series == "column *":  # there is no header
        numbers = [place for place in numbers if not (place == 0 and _counts_rows(table.column(0)))]
        doubtful = [place for place in whole if place in (numbers[0], numbers[-1])] * (
            len(whole) < 3
        )
    elif length > 1:  # a broken cell must not take its column out of the series
        inside = [place for place in places if series_of(names[place]) == series]
        doubtful = [place for place in numbers if place not in (*inside, *whole)]
        numbers = inside
    else:
        doubtful = whole
    if lists or (doubtful and {*doubtful} != {*numbers}):
        shown = first_few([names[place] for place in lists + doubtful * (not lists)])
        raise ConceptAtlasError(
            f"In {origin}, it is unclear if the vectors hold: {shown}. Set 'vector_columns' "
            f"to the right headings, or to a pattern such as '{series or 'dim*'}'."
        )
    if len(numbers) < 2:
        raise not_vectors(origin, f"its columns are {first_few(names)}")
    return numbers


def _is_whole(column: pa.ChunkedArray) -> bool:
    values = {str(as_cell(cell)).strip() for cell in column.slice(0, _SAMPLE_ROWS).to_pylist()}
    return all(map(str.isdecimal, values)) and not values <= {"0", "1"} and len(values) > 2


def _counts_rows(column: pa.ChunkedArray) -> bool:
    return counts_columns([str(cell).strip() for cell in column.slice(0, _SAMPLE_ROWS).to_pylist()])


def _from_lists(column: pa.ChunkedArray, name: str, origin: object) -> np.ndarray:
    vectors, done = None, 0
    for part in column.chunks:
        if not pa.types.is_nested(part.type):
            bare = pc.replace_substring_regex(part, _NUMPY_SCALAR, r"\1")
            part = pc.split_pattern_regex(
                pc.replace_substring_regex(bare, _BRACKETS, ""), _BETWEEN_VALUES
            )
        lengths = pc.list_value_length(part).fill_null(0).to_numpy()
        if vectors is None and len(part):
            check_shape(shape := (len(column), int(np.median(lengths))), origin)
            vectors = np.empty(shape, np.float32)
        if vectors is None:
            continue
        if len(wrong := np.flatnonzero(lengths != (width := vectors.shape[1]))):
            raise ConceptAtlasError(
                f"{origin}, row {done + wrong[0] + 1}: '{name}' has {lengths[wrong[0]]} values in "
                f"place of {width}. Repair or delete the row."
            )
        values = _floats(pc.list_flatten(part), name, width, origin, done)
        vectors[done : done + len(part)] = values.reshape(-1, width)
        done += len(part)
    if vectors is None:
        raise not_vectors(origin, "it is empty")
    return vectors


def _floats(
    values: pa.Array, name: str, per_row: int, origin: object, above: int = 0
) -> np.ndarray:
    if pa.types.is_string(values.type) or pa.types.is_large_string(values.type):
        values = pc.replace_substring(pc.utf8_trim_whitespace(values), ",", ".")
    try:
        with np.errstate(over="ignore"):
            return pc.cast(values, pa.float64(), safe=False).to_numpy(False).astype(np.float32)
    except pa.ArrowException:
        cells = enumerate(map(str, values.to_pylist()))
        place, wrong = next((cell for cell in cells if not NUMBER.fullmatch(cell[1])), (0, "?"))
    fix = "NumPy shortens long arrays as it prints them. Save the table as Parquet."
    raise ConceptAtlasError(
        f"{origin}, row {above + place // per_row + 1}: {wrong[:40]!r} in '{name}' is no number. "
        + (fix if wrong == "..." else "Repair the row, or set 'token_column' and 'vector_columns'.")
    )


def _tokens(column: pa.ChunkedArray, origin: object) -> list[str | None]:
    tokens = [None if cell is None else str(as_cell(cell)) for cell in column.to_pylist()]
    if missing := tokens.count(None):
        logger.warning(
            "%s: %d rows have no token, and are set aside. pandas reads the words null and nan "
            "as missing, unless keep_default_na is False",
            *(origin, missing),
        )
    if all(token and token.startswith(" ") for token in tokens):  # a space follows each separator
        return [token and token[1:] for token in tokens]
    return tokens
