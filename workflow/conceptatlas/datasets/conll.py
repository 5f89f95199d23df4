"""Tagged sentences: CoNLL-2003 as text or as Hugging Face's Parquet, and CoNLL-U."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.sheets import check_size, read_lines

SPAN_TAG = re.compile(r"O|([BIESLU])-(.+)", re.IGNORECASE)
_CONLL_U_COLUMNS = 10
_CONLL_U_ROW = re.compile(r"\d+([-.]\d+)?\t")


Row = tuple[int, list[str]]
"""A line number, and that line's columns."""


class Sentence(NamedTuple):
    words: list[str]
    tags: list[str]


def read_tagged(path: Path, task: str) -> list[Sentence]:
    """Return the sentences with their tags for ``task``, "pos" or "ner". Entities are in IOB2."""
    with path.open("rb") as stream:
        is_parquet = stream.read(4) == b"PAR1"
    sentences = list(_parquet(path, task) if is_parquet else _columns(path, task))
    if not sentences:
        raise ConceptAtlasError(
            f"{path} holds no tagged sentence. Check that it is the right file."
        )
    if task == "ner":
        return [Sentence(words, as_iob2(tags)) for words, tags in sentences]
    return sentences


def entities(tags: list[str]) -> list[tuple[int, int, str]]:
    """Return the start, end and type of each entity in IOB1, IOB2 or BIOES, as conlleval does."""
    found: list[tuple[int, int, str]] = []
    open_type = None
    for place, tag in enumerate(tags):
        mark, _, kind = tag.partition("-")
        mark = mark.upper()
        if kind == open_type and mark in "IEL":
            found[-1] = (found[-1][0], place + 1, kind)
        elif mark != "O":
            found.append((place, place + 1, kind))
        open_type = kind if mark in "BI" else None
    return found


def as_iob2(tags: list[str]) -> list[str]:
    converted = ["O"] * len(tags)
    for start, stop, kind in entities(tags):
        converted[start:stop] = [f"B-{kind}", *[f"I-{kind}"] * (stop - start - 1)]
    return converted


def is_conll_u(lines: list[str]) -> bool:
    return any(
        _CONLL_U_ROW.match(line) and line.count("\t") == _CONLL_U_COLUMNS - 1
        for line in lines[:200]
    )


def column_rows(lines: list[str], path: Path) -> Iterator[list[Row]]:
    """Yield each sentence's rows of words. All have the same number of columns."""
    is_u, rows = is_conll_u(lines), [fields_of(line) for line in [*lines, ""]]
    widths = (len(row) for row in rows if row and not row[0].startswith(("#", "-DOCSTART-")))
    width = _CONLL_U_COLUMNS if is_u else next(widths, 0)
    sentence: list[Row] = []
    for number, fields in enumerate(rows, start=1):
        if not fields or fields[0] == "-DOCSTART-":
            if sentence:
                yield sentence
            sentence = []
            continue
        # In CoNLL-2003, "#" is also a word, and then its line has as many columns as the others.
        is_word = not is_u and len(fields) == width and "=" not in fields
        # The PMB opens its files with remarks, and names its columns in a comment.
        is_remark = fields[0] == "###" or fields[0].startswith("# ")
        if fields[0].startswith("#") and not sentence and (is_remark or not is_word):
            continue
        if len(fields) != width or width < 2:
            raise ConceptAtlasError(
                f"{path}, line {number}: {len(fields)} columns in place of {max(width, 2)}. "
                "Give a word and its tags on each line, and an empty line after each sentence."
            )
        if not is_u or fields[0].isdecimal():  # and not a range of words, or an empty node
            sentence.append((number, fields))


def _columns(path: Path, task: str) -> Iterator[Sentence]:
    lines = read_lines(path)
    is_u = is_conll_u(lines)
    if is_u and task == "ner":
        raise ConceptAtlasError(f"{path} is CoNLL-U, which has no entities. Use the task 'pos'.")
    for rows in column_rows(lines, path):
        sentence = Sentence([], [])
        for number, fields in rows:
            word, tag = (fields[1], fields[3]) if is_u else (fields[0], fields[1])
            if task == "ner" and not SPAN_TAG.fullmatch(tag := fields[-1]):
                raise ConceptAtlasError(
                    f"{path}, line {number}: the last column, '{tag}', is no entity tag such as O "
                    "or B-PER. Correct it, or use the task 'pos'."
                )
            if task == "pos" and (re.fullmatch("[BI]-.+", tag) or (is_u and tag == "_")):
                raise ConceptAtlasError(
                    f"{path}, line {number}: '{tag}' is no part of speech. Give a file that has "
                    "those after the word, or use the task 'ner'."
                )
            sentence.words.append(word)
            sentence.tags.append(tag)
        yield sentence


def fields_of(line: str) -> list[str]:
    line = line.strip(" \t")
    return re.split(" *\t+ *" if "\t" in line else " +", line) if line else []


def _parquet(path: Path, task: str) -> Iterator[Sentence]:
    check_size(path.stat().st_size, path)
    column = f"{task}_tags"
    try:
        table = pq.read_table(path, columns=["tokens", column])
        tags = table[column].to_pylist()
        if pa.types.is_integer(table[column].type.value_type):
            features = json.loads(table.schema.metadata[b"huggingface"])["info"]["features"]
            names = dict(enumerate(features[column]["feature"]["names"]))
            tags = [[names[number] for number in row] for row in tags]
        for words, row in zip(table["tokens"].to_pylist(), tags, strict=True):
            if len(words) != len(row):
                raise ValueError("a sentence has more words than tags, or fewer")
            if words and words != ["-DOCSTART-"]:
                yield Sentence(words, row)
    except (
        AttributeError,
        LookupError,
        OSError,
        TypeError,
        ValueError,
        pa.ArrowException,
    ) as error:
        raise ConceptAtlasError(
            f"{path} needs the columns 'tokens' and '{column}', with the tags' names as Hugging "
            f"Face stores them ({str(error).splitlines()[0]}). Or give the CoNLL text file."
        ) from error
