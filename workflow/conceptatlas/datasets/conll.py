"""Words with their tags in columns, as in CoNLL-2003 and CoNLL-U, or as word/TAG."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from conceptatlas.core.errors import ConceptAtlasError

SPAN_TAG = re.compile(r"O|([BIESLU])-(.+)", re.IGNORECASE)
_QUOTED = re.compile(r'"(?:[^"]|"")+"')
_CONLL_U_COLUMNS = 10
_CONLL_U_ROW = re.compile(r"\d+([-.]\d+)?\t")


Row = tuple[int, list[str]]
"""A line number, and that line's columns."""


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


def is_numbered(sentences: list[list[Row]]) -> bool:
    """Say whether the first column only counts the words, as in GermEval and WikiNEuRal."""
    try:
        firsts = [
            [float(fields[0]) for _, fields in rows if fields[0] != "#"] for rows in sentences
        ]
    except ValueError:
        return False
    return {second - first for numbers in firsts for first, second in pairwise(numbers)} == {1}


def joined_rows(lines: list[str]) -> list[list[Row]]:
    """Read each line as a sentence, if nearly every word is joined to its tag, as in dog/NN."""
    words = [word for line in lines[:200] for word in line.split()]
    for mark in "/_|":
        tagged = re.compile(rf".+[{mark}][^\s\d{mark}]{{1,12}}")
        if len(words) > 1 and sum(map(bool, map(tagged.fullmatch, words))) >= 0.9 * len(words):
            return [
                [
                    (number, word.rsplit(mark, 1) if mark in word[1:] else [word, "_"])
                    for word in line_words
                ]
                for number, line_words in enumerate(map(str.split, lines), start=1)
                if line_words
            ]
    return []


def fields_of(line: str) -> list[str]:
    line = line.strip(" \t")
    if "\t" not in line:
        return re.split(" +", line) if line else []
    fields = re.split(" *\t+ *", line)
    if '""' in line or all(map(_QUOTED.fullmatch, fields)):  # as a spreadsheet saves them
        return [
            field[1:-1].replace('""', '"') if _QUOTED.fullmatch(field) else field
            for field in fields
        ]
    return fields
