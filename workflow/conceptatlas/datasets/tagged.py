"""A corpus file of any layout, as sentences of words with each kind of tag that it has."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.conll import (
    SPAN_TAG,
    Row,
    as_iob2,
    column_rows,
    fields_of,
    is_conll_u,
    is_numbered,
    joined_rows,
)
from conceptatlas.datasets.corpus_tables import Columns, corpus_columns
from conceptatlas.datasets.plain_text import paragraphs, read_texts, split_sentences
from conceptatlas.io.sheets import read_lines
from conceptatlas.io.typed_tables import form_of

logger = logging.getLogger(__name__)

Sentence = dict[str, list[Any]]
"""The ``words``, and for each kind of tag one entry per word, which is None where it has none."""

_CONLL_U = {"word": 2, "upos": 4, "pos": 5}
_PMB, _PMB_WIDTH = {"word": 1, "sem": 4, "ccg": 5}, 7
_SPAN_COLUMNS = ("chunk", "ner")
_CHUNK_TYPES = {"NP", "VP", "PP", "NC", "VC", "PC"}
_LINES_TO_SNIFF = 2000
_MOST_COLUMNS = 20


class Tagged(NamedTuple):
    words: list[str]
    tags: list[str]


def read_corpus(path: Path, form: str = "auto", columns: Columns | None = None) -> list[Sentence]:
    if form == "text":
        texts = paragraphs(read_lines(path)) if form_of(path) == "text" else read_texts(path)
        return [{"words": words} for words in split_sentences(texts, path)]
    if (values := _from_table(path, columns or {})) is None:
        lines = read_lines(path)
        if form == "auto" and not (columns or joined_rows(lines) or _has_columns(lines)):
            texts = read_texts(path)
            return [{"words": words} for words in split_sentences(texts, path)]
        values = _from_columns(lines, columns or {}, path)
    if "text" in values:
        return [{"words": words} for words in split_sentences(values["text"], path)]
    words = values.pop("word")
    tags = {name: list(_tags(rows, name)) for name, rows in values.items()}
    tags = {name: rows for name, rows in tags.items() if any(map(any, rows))}
    for name in filter(lambda name: _is_unnamed(values[name]), tags):
        logger.warning("%s: the tags of '%s' are numbers. Parquet keeps their names", path, name)
    return [
        {"words": row} | {name: rows[place] for name, rows in tags.items()}
        for place, row in enumerate(words)
    ]


def read_tagged(path: Path, task: str) -> list[Tagged]:
    """Return the sentences with their tags for ``task``, "pos" or "ner". Entities are in IOB2."""
    if (values := _from_table(path, {})) is None:
        sentences = list(_task_column(read_lines(path), task, path))
    elif (tags := values.get(task) or (task == "pos" and values.get("upos"))) and (
        not _is_unnamed(tags) and (task == "pos" or _is_spans(tags))
    ):
        sentences = [*map(Tagged, values["word"], tags)]
    else:
        raise ConceptAtlasError(
            f"{path} needs the columns 'tokens' and '{task}_tags', and the tags' names in place "
            "of numbers. Hugging Face's Parquet files keep those. Or give the CoNLL text file."
        )
    if not sentences:
        raise ConceptAtlasError(
            f"{path} holds no tagged sentence. Check that it is the right file."
        )
    return [Tagged(words, as_iob2(tags) if task == "ner" else tags) for words, tags in sentences]


def _from_table(path: Path, given: Columns) -> dict[str, list[Any]] | None:
    values = corpus_columns(path, given)
    for name in ("tag", "label") if values and not given else ():  # which say nothing of their kind
        assert values is not None
        kind = name in values and ("ner" if _is_spans(values[name]) else "pos")
        if kind and kind not in values and not _is_unnamed(values[name]):
            values[kind] = values.pop(name)
    return values


def _sentence_rows(lines: list[str], path: Path) -> list[list[Row]]:
    return joined_rows(lines) or list(column_rows(lines, path))


def _from_columns(lines: list[str], given: Columns, path: Path) -> dict[str, list[Any]]:
    if not (sentences := _sentence_rows(lines, path)):
        raise ConceptAtlasError(f"{path} holds no sentence. Check that it is the right file.")
    is_u = is_conll_u(lines)
    sentences = sentences if given or is_u else _without_numbers(sentences)
    layout = _layout(sentences, is_u, given, path)
    values = {
        name: [[fields[number - 1] for _, fields in rows] for rows in sentences]
        for name, number in layout.items()
    }
    if layout == _PMB:  # where a tilde joins the parts of a name
        values["word"] = [
            [word.replace("~", " ").strip() or word for word in row] for row in values["word"]
        ]
    return values


def _task_column(lines: list[str], task: str, path: Path) -> Iterator[Tagged]:
    is_u, sentences = is_conll_u(lines), _sentence_rows(lines, path)
    if is_u and task == "ner":
        raise ConceptAtlasError(f"{path} is CoNLL-U, which has no entities. Use the task 'pos'.")
    if not sentences:
        return
    sentences = sentences if is_u else _without_numbers(sentences)
    kinds = _kinds(sentences)
    word, column = (1, 3) if is_u else (0, kinds.index(task) if task in kinds else -1)
    for rows in sentences:
        for number, fields in rows:
            if task == "ner" and not SPAN_TAG.fullmatch(tag := fields[column]):
                raise ConceptAtlasError(
                    f"{path}, line {number}: the {'last column' if column < 0 else 'tag'}, "
                    f"'{tag}', is no entity tag such as O or B-PER. Correct it, or use the task "
                    "'pos'."
                )
            if task == "pos" and ((tag := fields[column])[:2] in ("B-", "I-") or tag == "_"):
                raise ConceptAtlasError(
                    f"{path}, line {number}: '{tag}' is no part of speech. Give a file that has "
                    "those after the word, or use the task 'ner'."
                )
        yield Tagged([cells[word] for _, cells in rows], [cells[column] for _, cells in rows])


def _without_numbers(sentences: list[list[Row]]) -> list[list[Row]]:
    if len(sentences[0][0][1]) < 3 or not is_numbered(sentences):
        return sentences
    rest = (
        [(number, fields[1:]) for number, fields in rows if fields[0] != "#"] for rows in sentences
    )
    return [*filter(None, rest)]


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
    has_tabs = sum("\t" in line for line in lines[:_LINES_TO_SNIFF]) >= count
    return looks_like_tags or has_sentences or has_tabs


def _layout(sentences: list[list[Row]], is_u: bool, given: Columns, path: Path) -> dict[str, int]:
    rows = [fields for sentence in sentences for _, fields in sentence]
    width = len(rows[0])
    if given:
        for column in given.values():
            if not isinstance(column, int) or column > width:
                raise ConceptAtlasError(
                    f"{path} has {width} columns, and no column {column!r}. "
                    "Correct 'columns', which counts from 1."
                )
        return {"word": 2 if is_u else 1} | {name: int(number) for name, number in given.items()}
    if is_u:
        return _CONLL_U
    if width == _PMB_WIDTH and all(fields[-1].startswith("[") for fields in rows):
        return _PMB
    kinds = _kinds(sentences)
    named = [kind for kind in kinds if kind not in ("lemma", "nested")]
    is_prose = 2 * sum(" " in "".join(fields) for fields in rows) > len(rows)
    if (
        "" in named
        or len({*named}) < len(named)
        or is_prose
        or all(fields[0].isdecimal() for fields in rows)
    ):
        raise ConceptAtlasError(
            f"{path} has {width} columns whose meaning is unclear. Name them, as in 'columns: "
            "{word: 1, pos: 2}' or 'columns: {text: 2}', or set 'format: text' for prose."
        )
    return {kind: number for number, kind in enumerate(kinds, start=1) if kind in named}


def _kinds(sentences: list[list[Row]]) -> list[str]:
    """Name each column by what it holds, or leave its name empty."""
    words, *columns = zip(*(fields for rows in sentences for _, fields in rows), strict=True)
    kinds = ["word"]
    for column in columns:
        same = sum(cell.lower() == word.lower() for cell, word in zip(column, words, strict=True))
        if 10 * sum(map(bool, map(SPAN_TAG.fullmatch, column))) < 9 * len(column):
            is_next = {*kinds} <= {"word", "lemma"}
            is_lemma = 2 * same > len(words) and any(map(str.islower, column))
            kinds.append("lemma" if is_lemma else "pos" if is_next else "")
        elif _is_chunks(column) or ({*column} == {"O"} and kinds[-1] == "pos" and len(columns) > 2):
            kinds.append("chunk")
        else:
            kinds.append("nested" if "ner" in kinds else "ner")
    return kinds


def _is_chunks(column: Sequence[str]) -> bool:
    return not _CHUNK_TYPES.isdisjoint(tag[2:].upper() for tag in {*column})


def _is_spans(rows: list[list[str]]) -> bool:
    return all(SPAN_TAG.fullmatch(tag) for row in rows for tag in row)


def _is_unnamed(rows: list[list[str]]) -> bool:
    return all(tag.isdecimal() for row in rows for tag in row)


def _tags(rows: list[list[str]], name: str) -> Iterator[list[str | None]]:
    """Spans are in IOB2, whichever scheme the file has. A word outside of all has no tag."""
    is_span = name in _SPAN_COLUMNS and _is_spans(rows)
    for row in rows:
        missing = "O" if is_span else "_"
        yield [None if tag == missing else tag for tag in (as_iob2(row) if is_span else row)]
