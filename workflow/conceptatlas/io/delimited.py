"""The cells of delimited text: CSV with any separator, and TSV with or without quoting."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.limits import MAX_LINE_BYTES

SEPARATORS = "\t,;|"
_CHARACTERS_TO_SNIFF, _LINES_TO_SNIFF = 2**15, 200
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_SEPARATOR_HINT = re.compile(r"\A\"?sep=(.)\"?[^\S\r\n]*(?=[\r\n])", re.IGNORECASE)
# With both a tab and a line break inside, it would be two stray quotes on different lines.
_QUOTED_BETWEEN_TABS = re.compile(
    r'(?<![^\t\r\n])"(?:(?:[^"\t]++|"")*+|(?:[^"\r\n]++|"")*+)"(?![^\t\r\n])'
)

TextRow = tuple[int, list[str]]


def text_rows(text: str, path: Path, separator: str | None = None) -> Iterator[TextRow]:
    if hint := _SEPARATOR_HINT.match(text):
        text, separator = text[hint.end() :], hint[1]
    separator = separator or _separator_of(text)
    if separator == "\t" and '"' in _QUOTED_BETWEEN_TABS.sub("", text):
        # GLUE's quotes are plain text. A program that quotes would have enclosed every one.
        rows = (line.rstrip("\r\n").split("\t") for line in _lines(text))
        return _mended(enumerate(rows, start=1), _usual_width(text))
    rows_found = _quoted_rows(text, separator, path)
    return _mended(rows_found, _usual_width(text)) if separator == "\t" else rows_found


def _lines(text: str) -> Iterator[str]:
    """Split at line ends alone. ``splitlines`` would also cut at separators inside a text."""
    return (line[0] for line in _LINE.finditer(text))


def _separator_of(text: str) -> str:
    first = [*islice(filter(str.strip, _lines(text)), _LINES_TO_SNIFF)]
    if 2 * sum("\t" in line.strip("\r\n") for line in first) >= len(first):
        return "\t"
    counts = {own: sum(own in line for line in first) for own in SEPARATORS}
    likely = [own for own in SEPARATORS if own in first[0] or 3 * counts[own] >= len(first)]
    if {*likely} <= {","}:
        return ","
    from clevercsv import Detector

    dialect = Detector().detect(text[:_CHARACTERS_TO_SNIFF], likely, method="consistency")
    return (dialect and dialect.delimiter) or ","


def _quoted_rows(text: str, separator: str, path: Path) -> Iterator[TextRow]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    # Only before a quote is a space never part of the cell.
    is_spaced = separator == " " or f'{separator} "' in text
    reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=is_spaced, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise ConceptAtlasError(
                f"{path}, line {line}: a cell is longer than {MAX_LINE_BYTES:,} characters, the "
                "limit. Shorten it, or look for a stray quote."
            ) from None
        raise ConceptAtlasError(
            f"{path}, line {line}: a quote is not closed where its cell ends ({error}). "
            'Write a cell that holds a quote in quotes, and double that quote: """".'
        ) from None


def _usual_width(text: str) -> int:
    lines = islice(filter(str.strip, _lines(text)), _LINES_TO_SNIFF)
    return (Counter(line.count("\t") + 1 for line in lines).most_common(1) or [(1, 0)])[0][0]


def _mended(rows: Iterable[TextRow], width: int) -> Iterator[TextRow]:
    """Join the halves of a row that a line break inside a quotation has cut, as in QQP."""
    held: TextRow | None = None
    for number, cells in rows:
        if held and cells and len(held[1]) + len(cells) == width + 1 and cells[0].count('"') % 2:
            *before, cut = held[1]
            number, cells = held[0], [*before, f"{cut}\n{cells[0]}".strip('"'), *cells[1:]]
        elif held:
            yield held
        held = (number, cells) if 0 < len(cells) < width and cells[-1].count('"') % 2 else None
        if not held:
            yield number, cells
    if held:
        yield held
