"""The cells of delimited text: CSV with any separator, and TSV with or without quoting."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.limits import MAX_LINE_BYTES

SEPARATORS = "\t,;|"
_CHARACTERS_TO_SNIFF = 2**15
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
    separator = separator or _separator_of(text) or ("\t" if ".tsv" in path.name.lower() else ",")
    if separator == "\t" and '"' in _QUOTED_BETWEEN_TABS.sub("", text):
        # GLUE's quotes are plain text. A program that quotes would have enclosed every one.
        return enumerate((line.rstrip("\r\n").split("\t") for line in _lines(text)), start=1)
    return _quoted_rows(text, separator, path)


def _lines(text: str) -> Iterator[str]:
    """Split at line ends alone. ``splitlines`` would also cut at separators inside a text."""
    return (line[0] for line in _LINE.finditer(text))


def _separator_of(text: str) -> str | None:
    """Return None for a table of one column."""
    from clevercsv import Detector

    sample = text[:_CHARACTERS_TO_SNIFF]
    dialect = Detector().detect(sample, [*SEPARATORS], method="consistency")
    separator = (dialect and dialect.delimiter) or ","
    # In a table of one column, the detector takes any stray semicolon for the separator.
    widths = [len(row) for row in csv.reader(_lines(sample), delimiter=separator) if row]
    return separator if widths.count(1) <= len(widths) / 2 else None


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
