"""GloVe, word2vec and fastText vectors as text: a token and its values on each line."""

import logging
import re
from array import array
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice, takewhile
from pathlib import Path

import numpy as np

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.embeddings.vector_tables import (
    NUMBER,
    STATISTICS,
    TOKEN_HEADINGS,
    counts_columns,
    series_of,
)
from conceptatlas.io.delimited import SEPARATORS
from conceptatlas.io.limits import MAX_TOKEN_CHARACTERS, check_shape, check_token
from conceptatlas.io.sheets import heading

logger = logging.getLogger(__name__)

Line = tuple[int, str]

_SAMPLE_LINES = 200
_MAX_TITLE_LINES = 5
_ROWS_BETWEEN_CHECKS = 100_000
_BLANKS = " "  # stands for any run of spaces and tabs
_SEPARATORS = (_BLANKS, "\t", ";", ",", "|")
_SIZE_HEADER = re.compile(r"\s*(\d+)[ \t,;|]+(\d+)[ \t,;|]*", re.ASCII)
_LIST_START = re.compile(r'(^|[\t,;|])"?(array\(|tensor\()?\[\s*(np\.float\d+\()?[-+]?\d*\.\d')
_ENOUGH_TO_TELL_A_CUT = 200
_WHOLE = re.compile(r"[-+]?\d+")
_QUOTED = re.compile(r'"([^"]|"")*"')
_BLANK_RUN = re.compile(r"[ \t]+")


class IsTable(Exception):
    """The lines hold more than a token and its values, or hold them in another order."""

    def __init__(self, separator: str | None = None) -> None:
        self.separator = separator


@dataclass(frozen=True)
class _Layout:
    separator: str
    width: int

    def split(self, line: str) -> tuple[str, list[str]]:
        """Return the token and the fields of its values. A token may hold the separator."""
        token, *values = line.rstrip(f" \t{self.separator}").rsplit(self.separator, self.width)
        if self.separator == _BLANKS and ("" in values or len(values) < self.width or "\t" in line):
            gaps = list(_BLANK_RUN.finditer(line.rstrip(" \t")))[-self.width :]
            if gaps:
                token, values = line[: gaps[0].start()], line[gaps[0].end() :].split()
        elif self.separator == _BLANKS:
            token = token.rstrip(" ") or token
        return token, values

    def is_quoted(self, token: str) -> bool:
        """Commas and semicolons always come with quoting; for the rest, the whole file decides."""
        return self.separator in ",;" and len(token) > 1 and token[0] == token[-1] == '"'


def read_text_vectors(
    lines: Iterator[Line], path: Path, settings: SourceSettings
) -> tuple[np.ndarray, list[str] | None]:
    """Return the matrix, and any tokens. The layout is the one that most early lines have."""
    filled = (line for line in lines if line[1].strip(" \t,;|"))
    sample = list(islice(filled, _SAMPLE_LINES))
    layout = _find_layout(sample)
    if settings.token_column or settings.vector_columns:
        raise IsTable(layout.separator)
    has_list = bool(settings.tokens)
    skipped, announced = _read_preamble(sample, layout)
    if announced:
        check_shape(announced, f"{path}, by its header,")
        layout = _Layout(layout.separator, announced[1])
    else:
        _leave_tables(sample[:skipped], sample[skipped:], layout)
    for number, line in sample[: skipped - bool(announced)]:
        logger.warning("%s, line %d: skipped as a title: %r", path, number, line[:60])

    tokens: list[str] = []
    values = array("f")
    spaced: list[int] = []
    for number, line in chain(sample[skipped:], filled):
        token, fields = layout.split(line)
        where = f"{path}, line {number}"
        values.extend(_numbers(fields, layout.width, where))
        if layout.is_quoted(token):
            token = _unquote(token)
        elif layout.separator in token.strip(layout.separator):
            _refuse_extra_values(token, fields, layout, where)
            spaced.append(number)
        if len(token) > MAX_TOKEN_CHARACTERS:
            check_token(token, where)
        tokens.append(token)
        if len(tokens) % _ROWS_BETWEEN_CHECKS == 0:
            check_shape((len(tokens), layout.width), path)
    if announced and announced[0] != len(tokens):
        raise ConceptAtlasError(
            f"{path}, line {sample[skipped - 1][0]}: the header announces {announced[0]:,} "
            f"vectors, but there are {len(tokens):,}. If the file is cut short, fetch it again; "
            "if that was meant, correct or delete the header."
        )
    check_shape((len(tokens), layout.width), path)
    sample_fields = [layout.split(sample_line)[1] for _, sample_line in sample[skipped:-1]]
    _refuse_cut(fields[-1], sample_fields, path, where)
    matrix = np.frombuffer(values, np.float32).reshape(len(tokens), layout.width)
    if not announced and _is_first_value(tokens, has_list):
        first = _numbers(tokens, len(tokens), f"{path}, in the first column")
        return np.column_stack([np.frombuffer(first, np.float32), matrix]), None
    if has_list and counts_columns(tokens):
        return matrix, None
    if spaced and layout.separator == _BLANKS:
        logger.info("%s: %d tokens hold spaces, the first on line %d", path, len(spaced), spaced[0])
    return matrix, _unquoted(tokens, layout)


def _leave_tables(titles: list[Line], sample: list[Line], layout: _Layout) -> None:
    """Raise `IsTable` at any sign of a column that is neither the token nor a dimension."""
    tokens, rows = zip(*(layout.split(line) for _, line in sample), strict=True)
    separator = layout.separator
    for other in SEPARATORS:
        with_separator = sum(other in token and not _QUOTED.fullmatch(token) for token in tokens)
        if 2 * with_separator > len(tokens):
            raise IsTable(other)
    if all(" " in token for token in tokens) and counts_columns(
        [token.split(" ")[0] for token in tokens]
    ):
        raise IsTable(separator)
    headers = [
        names
        for names in (_fields(line, separator) for _, line in titles)
        if len(names) > layout.width
        and (separator != _BLANKS or heading(names[0]) in TOKEN_HEADINGS)
    ]
    if headers:
        first, *names = headers[0]
        if (
            len({*map(series_of, names)}) > 1
            or len(names) > layout.width
            or heading(first) in STATISTICS
        ):
            raise IsTable(separator)
    elif layout.width > 2 and all(len(row) == layout.width for row in rows):
        columns = [{*column} for column in zip(*rows, strict=True)]
        whole = [len(column) > 2 and all(map(str.isdecimal, column)) for column in columns]
        if sum(whole) == 1 and (whole[0] or whole[-1]):
            raise IsTable(separator)


def _is_first_value(tokens: list[str], has_list: bool) -> bool:
    """Words can be numbers, but not most of them with decimals."""
    numbers = [text for text in tokens if _is_number(text)]
    has_decimals = not all(map(_WHOLE.fullmatch, numbers)) and len(tokens) > 1
    is_counted = counts_columns(tokens)
    return 10 * len(numbers) > 9 * len(tokens) and (has_decimals or has_list) and not is_counted


def _refuse_cut(last: str, rows: list[list[str]], path: Path, where: str) -> None:
    """A file that breaks off within its last value shows it only by that value's length."""
    lengths = [len(field.lstrip("-")) for row in rows for field in row]
    if len(lengths) >= _ENOUGH_TO_TELL_A_CUT and len(last.lstrip("-")) < min(lengths):
        with path.open("rb") as stream:
            stream.seek(-len(last), 2)
            if stream.read() == last.encode():
                raise ConceptAtlasError(
                    f"{where}: the file seems to break off within the value {last!r}. Fetch it "
                    "again. If it is whole, end that line with a line break."
                )


def _unquoted(tokens: list[str], layout: _Layout) -> list[str]:
    """Undo quoting that the whole file shows."""
    # R quotes every token. Spreadsheets and pandas quote a token if, and only if, it needs it.
    with_quotes = [text for text in tokens if '"' in text]
    if layout.separator in ",;" or not all(map(_QUOTED.fullmatch, with_quotes)):
        return tokens
    needed = all('"' in text[1:-1] or layout.separator in text for text in with_quotes)
    if needed or len(with_quotes) == len(tokens):
        return [_unquote(text) if '"' in text else text for text in tokens]
    return tokens


def _unquote(field: str) -> str:
    return field[1:-1].replace('""', '"')


def _fields(line: str, separator: str) -> list[str]:
    line = line.rstrip(f" \t{separator}")
    return _BLANK_RUN.split(line) if separator == _BLANKS else line.split(separator)


def _is_number(field: str) -> bool:
    return NUMBER.fullmatch(field.strip(" ")) is not None


def _trailing_numbers(line: str, separator: str) -> int:
    return sum(1 for _ in takewhile(_is_number, reversed(_fields(line, separator)[1:])))


def _find_layout(sample: list[Line]) -> _Layout:
    layouts = []
    for separator in _SEPARATORS:
        widths = Counter(_trailing_numbers(line, separator) for _, line in sample)
        usable = {width: count for width, count in widths.items() if width >= 2}
        if usable:
            width = max(usable, key=usable.__getitem__)
            # A file with tabs also parses as one with blanks. The tab wins that tie, since a
            # space in such a file is part of a token.
            layouts.append((usable[width], width, separator != _BLANKS, separator))
    count, width, _, separator = max(layouts, default=(0, 0, False, ""))
    has_lists = any(_LIST_START.search(line) for _, line in sample[: _MAX_TITLE_LINES + 2])
    rows = [_fields(line, separator) for _, line in sample] if count else []
    ends_in_text = sum(
        not _is_number(fields[-1]) and sum(map(_is_number, fields)) > 1 for fields in rows
    )
    if has_lists or 2 * count < len(sample) - _MAX_TITLE_LINES - 1 or ends_in_text >= count:
        raise IsTable
    return _Layout(separator, width)


def _read_preamble(sample: list[Line], layout: _Layout) -> tuple[int, tuple[int, int] | None]:
    """Count the titles and headers before the first vector, and return the announced shape."""
    for skipped, (_, line) in enumerate(sample[: _MAX_TITLE_LINES + 1]):
        if size := _SIZE_HEADER.fullmatch(line):
            return skipped + 1, (int(size[1]), int(size[2]))
        fields = _fields(line, layout.separator)[1:]
        numbers = list(filter(_is_number, fields))
        # A title ends in words or holds a few whole numbers; a damaged vector does neither.
        is_title = 2 * len(numbers) < layout.width and (
            all(map(_WHOLE.fullmatch, numbers)) or 2 * len(numbers) < len(fields)
        )
        is_title &= line.count('"') % 2 == 0  # otherwise it opens a token with a line break
        is_heading = (
            len(numbers) >= layout.width
            and counts_columns(numbers[-layout.width :])
            and any("." in text for _, text in sample)
        )
        if not (is_title or is_heading):
            return skipped, None
    return 0, None


def _numbers(fields: list[str], width: int, where: str) -> array:
    if len(fields) != width:
        raise ConceptAtlasError(
            f"{where}: expected a token and {width} values, but found {len(fields)} values. "
            "Repair or delete the line."
        )
    if "_" not in "".join(fields):  # float() would read 1_0 as 10
        with suppress(ValueError):
            return array("f", map(float, fields))
    wrong = next((field for field in fields if not _is_number(field)), None)
    if wrong is not None:
        raise ConceptAtlasError(
            f"{where}: expected a token and {width} values, but {wrong[:40]!r} is not a number. "
            "Repair or delete the line."
        )
    return array("f", (float(field.strip(' "').replace(",", ".")) for field in fields))


def _refuse_extra_values(token: str, fields: list[str], layout: _Layout, where: str) -> None:
    """Tell a token such as "route 66" from a line with a value too many, or two lines in one."""
    pieces = _fields(token, layout.separator)[1:]
    numbers = list(filter(_is_number, pieces))
    if not numbers or (2 * len(numbers) < layout.width and not _is_number(pieces[-1])):
        return
    looks_unlike_values = all(map(_WHOLE.fullmatch, numbers)) and not any(
        map(_WHOLE.fullmatch, fields)
    )
    if layout.separator != _BLANKS or not looks_unlike_values:
        raise ConceptAtlasError(
            f"{where}: more than {layout.width} values follow the token. Repair or delete the "
            f"line. If {token[:40]!r} is the token, separate the file's fields with tabs."
        )
