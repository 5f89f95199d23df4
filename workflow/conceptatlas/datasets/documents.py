"""All that a model would be trained on in a file: each text of each column, and conversations."""

import ast
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.corpus_tables import separator_of_header
from conceptatlas.io.sheets import Row, heading, listed, read_lines, table_rows
from conceptatlas.io.typed_tables import form_of, suffixes

# No tokenizer sees these columns.
_NO_TEXT = re.compile(r"|unnamed_0|index|(.*_)?(id|idx|labels?|tags?)|pos|upos|xpos|ner|chunk")
_TEXT = re.compile(r"texts?|sentences?\d?|instruction|prompt|question|messages|words?|tokens?")
_ROLES = {"human": "user", "gpt": "assistant"}  # as ShareGPT's files name them
_ROWS_ABOVE_A_HEADER = 5


class Conversation(NamedTuple):
    messages: list[dict[str, Any]]
    tools: Any
    place: str


Document = str | Conversation


def read_documents(path: Path) -> list[Document]:
    separator = separator_of_header(path, {})
    if separator or form_of(path) != "text" or {".csv", ".tsv"} & suffixes(path):
        records = _records([*table_rows(path, separator=separator)])
    else:
        records = enumerate(read_lines(path), start=1)
    return documents_in(records, path)


def documents_in(records: Iterable[tuple[int, Any]], origin: object) -> list[Document]:
    """``records`` has numbered texts, conversations, or rows with named fields."""
    found = [
        document
        for number, record in records
        for document in _in_record(record, f"{origin}, record {number}")
    ]
    if not found:
        raise ConceptAtlasError(f"{origin} holds no text. Check that it is the right corpus.")
    return found


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str) and value.strip():
        yield value
    elif isinstance(value, Mapping):
        for name, inner in value.items():
            yield from () if _NO_TEXT.fullmatch(heading(name)) else texts_in(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from texts_in(inner)


def _records(rows: list[Row]) -> Iterator[tuple[int, Any]]:
    for place, (number, cells) in enumerate(rows[:_ROWS_ABOVE_A_HEADER]):
        names = [*map(heading, cells)]
        if number == 0 or any(map(_TEXT.fullmatch, names)):
            # A cell beyond the header is text too, and so is each of two columns of one name.
            for line, row in rows[place + 1 :]:
                if len(row) > len(names) or len({*names}) < len(names):
                    yield line, row
                elif [*map(heading, row)] != names:
                    yield line, dict(zip(names, row, strict=False))
            return
    yield from rows


def _in_record(record: Any, place: str) -> Iterator[Document]:
    if isinstance(record, Conversation):
        yield record
        return
    if messages := _messages(record):
        yield Conversation(messages, None, place)
        return
    if not isinstance(record, Mapping):
        yield from texts_in(record)
        return
    fields = {heading(name): value for name, value in record.items()}
    chats = {name: found for name, value in fields.items() if (found := _messages(value))}
    tools = _parsed(fields.pop("tools", None)) if chats else None
    # A file of preferences has the first turns apart from each of the answers.
    opening = chats.pop("prompt", []) if len(chats) > 1 else []
    for messages in chats.values():
        is_whole = messages[: len(opening)] == opening
        yield Conversation(messages if is_whole else opening + messages, tools or None, place)
    for name, value in fields.items():
        words = listed(value) if name in ("tokens", "words") else None
        if words:
            yield " ".join(map(str, words))
        elif not _messages(value):
            yield from texts_in({name: value})


def _messages(value: Any) -> list[dict[str, Any]]:
    """Return a list of turns in the form that chat templates take, or nothing for another value."""
    turns = _parsed(value)
    if not (isinstance(turns, list) and all(isinstance(turn, Mapping) for turn in turns)):
        return []
    if all("role" in turn for turn in turns):
        # Parquet gives every turn the fields of all others, as nulls.
        filled = (
            {key: field for key, field in turn.items() if field is not None} for turn in turns
        )
        return [{"content": ""} | turn for turn in filled]
    if all({"from", "value"} <= turn.keys() for turn in turns):
        return [
            {"role": _ROLES.get(turn["from"], turn["from"]), "content": turn["value"]}
            for turn in turns
        ]
    return []


def _parsed(cell: Any) -> Any:
    """A CSV file holds a list as JSON, or as Python prints it."""
    if isinstance(cell, str) and re.match(r"\[\{[\"']", cell):
        with suppress(ValueError, SyntaxError, RecursionError):
            return json.loads(cell) if cell[2] == '"' else ast.literal_eval(cell)
    return cell
