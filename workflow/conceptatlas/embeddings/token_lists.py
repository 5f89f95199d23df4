"""The tokens that a user supplies for a matrix: a list, a JSON file or a tokenizer."""

import csv
from collections.abc import Sequence
from pathlib import Path

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.settings import TokenStyle
from conceptatlas.embeddings.spelling import Vocabulary, listed_tokens
from conceptatlas.embeddings.tokenizer_files import by_id, invert, read_tokenizer
from conceptatlas.io.text_files import read_json, read_lines

_HEADINGS = {"token", "tokens", "word", "words", "vocab", "vocabulary"}


def read_token_list(path: Path, rows: int, style: TokenStyle | None) -> Vocabulary:
    """Read the tokens for a matrix of ``rows`` rows."""
    if path.is_dir():
        return read_tokenizer(path, style)
    if not path.is_file():
        raise ConceptAtlasError(f"There is no token file {path.absolute()}. Check the spelling.")
    if ".json" not in [suffix.lower() for suffix in path.suffixes]:
        return tokens_for_rows(_text_entries(path, rows), rows, style, path)
    content = read_json(path)
    if isinstance(content, list):
        return tokens_for_rows(content, rows, style, path)
    if isinstance(content, dict) and isinstance(content.get("model"), dict):
        return read_tokenizer(path.parent, style, content)
    if isinstance(content, dict) and all(isinstance(row, int) for row in content.values()):
        return listed_tokens(by_id(invert(content, path), path), style)
    raise ConceptAtlasError(
        f"{path} holds neither a list of tokens, nor a mapping from token to row, nor a tokenizer. "
        'Write the tokens as ["the", "of", ...].'
    )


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
    return listed_tokens(spellings, style)


def _text_entries(path: Path, rows: int) -> list[str]:
    lines = read_lines(path)
    if path.suffix.lower() in (".csv", ".tsv"):
        lines = _single_column(path, lines)
    filled = [line for line in lines if line]
    if all(line.endswith(" ") for line in filled):
        filled = [line[:-1] for line in filled]
    # The count decides whether spaces alone, or a first line such as "word", are a token.
    for entries in (filled, [line for line in filled if line.strip(" \t")]):
        if len(entries) == rows:
            return entries
        if len(entries) == rows + 1 and entries[0].strip().lower() in _HEADINGS:
            return entries[1:]
    return filled


def _single_column(path: Path, lines: list[str]) -> list[str]:
    separator = "\t" if path.suffix.lower() == ".tsv" else ","
    cells, width = [], 0
    for number, line in enumerate(lines, start=1):
        try:
            row = next(csv.reader([line], delimiter=separator, strict=True))
            width = width or len(row)
            # Empty cells are padding only if every row has them: a lone "," can be a token.
            if row and len(row) != width:
                raise ValueError("the rows differ in length")
            (cell,) = list(filter(None, row)) or [""]
        except (ValueError, csv.Error):
            raise ConceptAtlasError(
                f"{path}, line {number}: expected one column with a token, quoted if it holds the "
                "separator or a quote. Save only the tokens, or name a plain list '.txt'."
            ) from None
        cells.append(cell)
    return cells
