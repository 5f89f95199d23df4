"""A corpus as one table: sentences of words, with a column for each kind of tag that it has."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.benchmarks import data_facts, spread_over
from conceptatlas.datasets.catalogue import data_file
from conceptatlas.datasets.conll import SPAN_TAG, Row, as_iob2, column_rows, fields_of, is_conll_u
from conceptatlas.datasets.plain_text import read_sentences
from conceptatlas.io.sheets import read_lines
from conceptatlas.io.tables import with_provenance

logger = logging.getLogger(__name__)

Sentence = dict[str, list[Any]]
"""The ``words``, and for each kind of tag one entry per word, which is None where it has none."""

_CONLL_U = {"word": 2, "upos": 4, "pos": 5}
_PMB, _PMB_WIDTH = {"word": 1, "sem": 4, "ccg": 5}, 7
_SPAN_COLUMNS = ("chunk", "ner")
_CHUNK_TYPES = {"NP", "VP", "PP"}
_LINES_TO_SNIFF = 2000
_MOST_COLUMNS = 20


def corpus_table(
    role: str, files: Sequence[dict[str, Any]], max_sentences: int | None = None
) -> pa.Table:
    """Join the files, each given as its ``record``, ``format`` and ``columns``."""
    located = {f"{role} {n}": data_file(role, file["record"]) for n, file in enumerate(files, 1)}
    facts = data_facts(located)
    found = [
        sentence
        for file, place in zip(files, located.values(), strict=True)
        for sentence in read_corpus(Path(place.path), file["format"], file["columns"])
    ]
    sentences = spread_over(found, max_sentences)
    names = dict.fromkeys(name for sentence in sentences for name in sentence)
    logger.info("%d of %d sentences, with: %s", len(sentences), len(found), ", ".join(names))
    columns = {
        name: pa.array(
            [sentence.get(name) or [None] * len(sentence["words"]) for sentence in sentences],
            pa.list_(pa.string()),
        )
        for name in names
    }
    return with_provenance(pa.table(columns), **facts)


def read_corpus(
    path: Path, form: str = "auto", columns: dict[str, int] | None = None
) -> list[Sentence]:
    lines = read_lines(path)
    if form == "text" or (form == "auto" and not columns and not _has_columns(lines)):
        return [{"words": words} for words in read_sentences(path)]
    sentences = list(column_rows(lines, path))
    if not sentences:
        raise ConceptAtlasError(f"{path} holds no sentence. Check that it is the right file.")
    layout = _layout(sentences, is_conll_u(lines), columns or {}, path)
    values = {
        name: [[fields[number - 1] for _, fields in rows] for rows in sentences]
        for name, number in layout.items()
    }
    words = values.pop("word")
    if layout == _PMB:  # where a tilde joins the parts of a name
        words = [[word.replace("~", " ").strip() or word for word in row] for row in words]
    tags = {name: list(_tags(rows, name)) for name, rows in values.items()}
    tags = {name: rows for name, rows in tags.items() if any(map(any, rows))}
    return [
        {"words": row} | {name: rows[place] for name, rows in tags.items()}
        for place, row in enumerate(words)
    ]


def _has_columns(lines: list[str]) -> bool:
    """Nearly all lines of a CoNLL file have as many columns, and tags or empty lines show."""
    rows = [fields_of(line) for line in lines[:_LINES_TO_SNIFF] if not line.startswith("#")]
    widths = Counter(len(row) for row in rows if row)
    width, count = (widths.most_common(1) or [(0, 0)])[0]
    if is_conll_u(lines) or not 2 <= width <= _MOST_COLUMNS or count < 0.8 * widths.total():
        return is_conll_u(lines)
    columns = list(zip(*(row for row in rows if len(row) == width), strict=True))
    looks_like_tags = any(
        all(tag == tag.upper() for tag in column) and any(map(str.isupper, column))
        for column in columns[1:]
    )
    has_sentences = 2 * rows.count([]) < count and [] in rows[1:-1]
    return looks_like_tags or has_sentences


def _layout(
    sentences: list[list[Row]], is_u: bool, given: dict[str, int], path: Path
) -> dict[str, int]:
    columns = list(zip(*(fields for rows in sentences for _, fields in rows), strict=True))
    if given:
        if max(given.values()) > len(columns):
            raise ConceptAtlasError(
                f"{path} has {len(columns)} columns, and no column {max(given.values())}. "
                "Correct 'columns', which counts from 1."
            )
        return {"word": 2 if is_u else 1} | given
    if is_u:
        return _CONLL_U
    if len(columns) == _PMB_WIDTH and all(roles.startswith("[") for roles in columns[-1]):
        return _PMB
    names = [_kind_of(column, number) for number, column in enumerate(columns[1:], start=2)]
    if "" in names or len(set(names)) < len(names) or all(map(str.isdecimal, columns[0])):
        raise ConceptAtlasError(
            f"{path} has {len(columns)} columns whose meaning is unclear. Name them, as in "
            "'columns: {word: 1, pos: 2}', or set 'format: text' if it is running text."
        )
    return {name: number for number, name in enumerate(["word", *names], start=1)}


def _kind_of(column: Sequence[str], number: int) -> str:
    tags = set(column)
    if not all(map(SPAN_TAG.fullmatch, tags)):
        return "pos" if number == 2 else ""
    is_chunk = not _CHUNK_TYPES.isdisjoint(tag[2:].upper() for tag in tags)
    return "chunk" if is_chunk or (tags == {"O"} and number == 3) else "ner"


def _tags(rows: list[list[str]], name: str) -> Iterator[list[str | None]]:
    """Spans are in IOB2, whichever scheme the file has. A word outside of all has no tag."""
    is_span = name in _SPAN_COLUMNS and all(SPAN_TAG.fullmatch(tag) for row in rows for tag in row)
    for row in rows:
        missing = "O" if is_span else "_"
        yield [None if tag == missing else tag for tag in (as_iob2(row) if is_span else row)]
