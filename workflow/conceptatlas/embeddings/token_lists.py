"""The tokens that a user supplies for a matrix: a list, a table, a mapping or a tokenizer."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.settings import SourceSettings, TokenStyle
from conceptatlas.embeddings.spelling import Vocabulary, listed_tokens
from conceptatlas.embeddings.tokenizer_files import by_id, invert, read_tokenizer, without_counts
from conceptatlas.embeddings.vector_tables import ROW_NUMBERS, TOKEN_HEADINGS, token_column
from conceptatlas.io.limits import MAX_ROWS, MAX_TOKENIZER_BYTES, check_token
from conceptatlas.io.sheets import Cell, heading, table_rows
from conceptatlas.io.text_files import read_json, read_token_lines
from conceptatlas.io.typed_tables import form_of, suffixes

_TITLE_LINES = 5


def read_token_list(path: Path, rows: int, settings: SourceSettings) -> Vocabulary:
    """Read the tokens for a matrix of ``rows`` rows."""
    style = settings.token_style
    if path.is_dir():
        return read_tokenizer(path, style)
    if not path.is_file():
        raise ConceptAtlasError(f"There is no token file {path.absolute()}. Check the spelling.")
    if path.name == "tekken.json" or path.suffix in (".model", ".tiktoken"):
        return read_tokenizer(path.parent, style)
    content = read_json(path) if ".json" in suffixes(path) else None
    if isinstance(content, dict) and isinstance(content.get("model"), dict):
        return read_tokenizer(path.parent, style, content)
    entries = content.values() if isinstance(content, dict) else content or ()
    if isinstance(content, dict | list) and not any(
        isinstance(entry, dict | list) for entry in entries
    ):
        return given_tokens(content, rows, style, path)
    if form_of(path) != "text" or {".csv", ".tsv"} & suffixes(path) or settings.token_column:
        return tokens_for_rows(_table_entries(path, rows, settings.token_column), rows, style, path)
    return given_tokens(_text_entries(path, rows), rows, style, path)


def given_tokens(given: Any, rows: int, style: TokenStyle | None, origin: object) -> Vocabulary:
    """Decode a list, or a mapping from token to row or from row to token."""
    if isinstance(given, set | frozenset):
        raise ConceptAtlasError(
            f"{origin} is a set, which has no order. Give a list, a token per row."
        )
    if not isinstance(given, Mapping):
        return tokens_for_rows([*given], rows, style, origin)
    if all(isinstance(row, Integral) and isinstance(text, str) for text, row in given.items()):
        spellings = invert({text: int(row) for text, row in given.items()}, origin)
    elif all(str(row).isdecimal() and isinstance(text, str) for row, text in given.items()):
        spellings = {int(row): text for row, text in given.items()}
    else:
        raise ConceptAtlasError(
            f"{origin} holds neither a list of tokens, nor a mapping from token to row, nor a "
            'tokenizer. Write the tokens as ["the", "of", ...].'
        )
    return listed_tokens(by_id(spellings, origin), style)


def tokens_for_rows(
    spellings: Sequence[str | None], rows: int, style: TokenStyle | None, origin: object
) -> Vocabulary:
    """Decode a list without ids. A missing entry would shift every token, so counts must agree."""
    if len(spellings) != rows:
        raise ConceptAtlasError(
            f"{origin} has {len(spellings):,} tokens, but the matrix has {rows:,} rows. Give one "
            "entry per row and no title. A JSON list can also hold empty tokens, line breaks, and "
            "null for a row without a token; so can the model's tokenizer.json."
        )
    for position, text in enumerate(spellings):
        if text is not None and not isinstance(text, str):
            raise ConceptAtlasError(
                f"{origin}: entry {position} is {text!r}, which is not text. Make it a string."
            )
        check_token(text or "", origin)
    return listed_tokens(spellings, style)


def _text_entries(path: Path, rows: int) -> list[str] | dict[str, int]:
    filled = [line for line in read_token_lines(path, 2 * rows + 1000) if line]
    if all(line.endswith(" ") for line in filled):
        filled = [line[:-1] for line in filled]
    # The count decides whether spaces alone, or a first line such as "word", are a token.
    for entries in (filled, [line for line in filled if line.strip(" \t")]):
        is_headed = entries and heading(entries[0].split("\t")[0]) in TOKEN_HEADINGS
        if len(entries) == rows or (len(entries) == rows + 1 and is_headed):
            return _without_numbers(entries[-rows:])
    return filled


def _without_numbers(lines: list[str]) -> list[str] | dict[str, int]:
    """A number after each token is its row if all rows occur once, and otherwise its count."""
    if (tokens := without_counts(lines)) is None or len({*tokens}) < len(tokens) / 2:
        return lines
    numbers = [line[len(token) + 1 :] for line, token in zip(lines, tokens, strict=True)]
    if {*numbers} == {*map(str, range(len(lines)))} and len({*tokens}) == len(tokens):
        return dict(zip(tokens, map(int, numbers), strict=True))
    return tokens


def _table_entries(path: Path, rows: int, chosen: str | None) -> list[str]:
    separator = "\t" if ".tsv" in suffixes(path) else None
    most = min(MAX_ROWS, 2 * rows + 2**20)
    found = [*table_rows(path, limit=MAX_TOKENIZER_BYTES, most_rows=most, separator=separator)]
    cells = [row for _, row in found]
    names = [*map(str, cells[-rows - 1])] if 0 < len(cells) - rows <= _TITLE_LINES else []
    # The tokens are taken from the file's last `rows` rows, so an extra row below the header
    # would pair every token with the wrong vector.
    headers = (place for place, row in enumerate(cells) if TOKEN_HEADINGS & {*map(heading, row)})
    if names and (first := next(headers, len(cells))) < len(cells) - rows - 1:
        raise ConceptAtlasError(
            f"{path} has {len(cells) - first - 1:,} rows below its header, but the matrix has "
            f"{rows:,}. Delete any row that is no token, such as a total."
        )
    is_typed = bool(found) and found[0][0] == 0
    filled = [
        place
        for place in range(max(map(len, cells), default=0))
        if any(_at(row, place) for row in cells)
    ]
    if len(filled) <= 1 and not chosen:
        if blank := next((number for number, row in found if len(row) != len(cells[0])), None):
            raise _not_one_column(path, blank)
        has_heading = is_typed or (names and heading(names[filled[0]]) in TOKEN_HEADINGS)
        entries = [_at(row, filled[0]) for row in cells]
        if not is_typed and len(entries) == rows and heading(entries[0]) in TOKEN_HEADINGS:
            raise ConceptAtlasError(
                f"{path} starts with '{entries[0]}'. If that is its heading, a token is missing. "
                "If it is a token, put a line 'token' above it."
            )
        return entries[1:] if is_typed else entries[-rows:] if has_heading else entries
    if not names or any(len(row) > len(names) for row in cells[-rows:]):
        raise _not_one_column(path, next(number for number, row in found if len(row) > 1 or chosen))
    columns = [[_at(row, place) for row in cells[-rows:]] for place in range(len(names))]
    for name, column in zip(names, columns, strict=True):
        in_order = [*map(str, range(rows))]
        if heading(name) in ROW_NUMBERS and column != in_order and {*column} == {*in_order}:
            raise ConceptAtlasError(
                f"{path} is not in the order of its column '{name}', so either could be that of "
                "the rows. Sort the file by that column, or delete the column."
            )
    texts = [place for place, values in enumerate(columns) if not all(map(str.isdecimal, values))]
    if (place := token_column(names, texts, chosen, path)) is None:
        raise _not_one_column(path, found[0][0])
    return columns[place]


def _at(cells: list[Cell], place: int) -> str:
    return str(cells[place]) if place < len(cells) else ""


def _not_one_column(path: Path, line: int) -> ConceptAtlasError:
    return ConceptAtlasError(
        f"{path}, line {line}: expected one column with a token, quoted if it holds the separator "
        "or a quote, or else a header and a row for each vector. Or name a plain list '.txt'."
    )
