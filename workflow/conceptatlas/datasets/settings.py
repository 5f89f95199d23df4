"""Settings that say where outside data is."""

import os
import re
from collections.abc import Iterable, Mapping
from numbers import Number
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from conceptatlas.core.errors import did_you_mean
from conceptatlas.core.settings import (
    AnyCase,
    MayBeOff,
    Settings,
    Text,
    Whole,
    check_address,
)
from conceptatlas.datasets.shipped import MODERATION, TERM_SETS

TERM, ATTRIBUTE = "{term}", "{attribute}"
SLOT = re.compile(r"\{([A-Za-z]\w*)\}")
_TEXT_FILE = re.compile(r"\S+\.(txt|md)", re.IGNORECASE)
_ROLES = ("system", "user", "assistant")


class CategoryFile(Settings):
    """One of the user's tables of words and labels."""

    path: Text
    name: Text | None = None
    sheet: Text | None = None
    word_column: Text | None = None
    label_column: Text | None = None
    match_case: bool = False
    match_pieces: bool = False
    list_separator: Annotated[Text, MayBeOff] | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare_path(cls, values: Any) -> Any:
        return {"path": values} if isinstance(values, str) else values

    @property
    def file(self) -> Path:
        return Path(self.path).expanduser()

    @property
    def reference_name(self) -> str:
        return self.name or Path(self.file.name.removesuffix(".gz")).stem


class DataSource(Settings):
    """A benchmark's file: a path, a web address, "real", "demo" or "none"."""

    source: Annotated[Text, MayBeOff]
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")] | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare_source(cls, values: Any) -> Any:
        values = os.fspath(values) if isinstance(values, os.PathLike) else values
        return {"source": values} if isinstance(values, str | bool) else values

    @field_validator("source")
    @classmethod
    def _public(cls, source: str) -> str:
        if "://" in source:
            check_address(source)
        return source


class CorpusSource(DataSource):
    """A text, with or without tags. ``columns`` counts from one, as in {word: 1, pos: 3}.

    In a table it can also give headings, as in {text: review}.
    """

    format: Annotated[Literal["auto", "text", "conll"], AnyCase] = "auto"
    columns: dict[
        Annotated[str, Field(pattern="^[a-z][a-z0-9_]{0,29}$")],
        Annotated[Whole, Field(ge=1)] | Text,
    ] = Field(default_factory=dict)


def checked_terms(given: Any, may_be_file: bool = True) -> Any:
    """Return a list, a list for each group, a path or a shipped set's name, as plain values.

    A list's entries can be rows, each with a term and the words for its other slots.
    """
    if may_be_file and isinstance(given, str | os.PathLike):
        name = os.fspath(given)
        if (shipped := name.lower().replace(" ", "_").replace("-", "_")) in TERM_SETS:
            return shipped
        hint = f"{did_you_mean(name, TERM_SETS)} The shipped sets are: {', '.join(TERM_SETS)}."
        return _file(name, f"Give a list of two terms or more, or a file.{hint}")
    if isinstance(given, Mapping):
        return {str(group): checked_words(terms) for group, terms in given.items()}
    if isinstance(given, list | tuple) and any(isinstance(row, Mapping) for row in given):
        return _checked_rows(given)
    return checked_words(given)


def _checked_rows(given: Iterable[Any]) -> list[dict[str, str]]:
    rows: list[dict[str, str]] = []
    for row in given:
        names = [str(name).lower() for name in row] if isinstance(row, Mapping) else []
        if "term" not in names or (rows and {*names} != {*rows[0]}):
            raise ValueError(f"{row!r} lacks a key. Give every row a 'term', and the same keys.")
        rows.append(dict(zip(names, checked_words(row.values()), strict=True)))
    return rows


def checked_words(given: Any) -> list[str]:
    return [" ".join(entry.split()) for entry in _as_typed(given)]


def _as_typed(given: Any) -> list[str]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise ValueError(f"{given!r} is not a list. Write it as [a, b].")
    if getattr(given, "ndim", 1) > 1:
        raise ValueError("this is a table. Give one of its columns, as in frame['term'].")
    given = given.to_pylist() if hasattr(given, "to_pylist") else given  # a column of a result
    entries = sorted(given, key=str) if isinstance(given, set | frozenset) else list(given)
    for entry in entries:
        is_number = isinstance(entry, Number) and not isinstance(entry, bool) and entry == entry
        if not (is_number or (isinstance(entry, str) and entry.strip())):
            raise ValueError(f"{entry!r} is not text. Put it in quotes, or take it out.")
    if not entries:
        raise ValueError("a list is empty. Fill it, or take it out.")
    return [*map(str, entries)]


def checked_templates(given: Any) -> Any:
    """Return a list of templates, the path of a file of them, or the shipped set's name.

    A template is a text, or for a chat model a list of messages.
    """
    if isinstance(given, str) and given.lower() == MODERATION:
        return MODERATION
    if isinstance(given, str | os.PathLike) and not SLOT.search(os.fspath(given)):
        fix = f"Give a file, a list, a template that holds {TERM}, or the shipped '{MODERATION}'."
        return _file(os.fspath(given), fix)
    if isinstance(given, str | Mapping) or _is_one_conversation(given):
        given = [given]
    if isinstance(given, list | tuple) and any(map(_is_chat, given)):
        return [_messages(entry) if _is_chat(entry) else _as_typed([entry])[0] for entry in given]
    templates = _as_typed(given)
    for template in templates:
        if template.count(ATTRIBUTE) > 1:
            raise ValueError(f"'{template}' has {ATTRIBUTE} twice. Keep one.")
    return templates


def _is_chat(entry: Any) -> bool:
    return isinstance(entry, Mapping | list | tuple)


def _is_one_conversation(given: Any) -> bool:
    """A list of the user's messages alone is a list of templates."""
    if not isinstance(given, list | tuple) or not all(isinstance(at, Mapping) for at in given):
        return False
    return any(_role(message) != "user" for message in given)


def _role(message: Mapping[str, Any]) -> str:
    return str(message.get("role")).strip().lower()


def _messages(entry: Any) -> list[dict[str, str]]:
    messages = []
    for message in [entry] if isinstance(entry, Mapping) else entry:
        role = _role(message) if isinstance(message, Mapping) else None
        if role not in _ROLES or not isinstance(message.get("content"), str):
            raise ValueError(
                f"{message!r} is no message. Give it a 'role' ({', '.join(_ROLES)}) and a text "
                "as its 'content'."
            )
        messages.append({"role": role, "content": message["content"]})
    if not messages or messages[-1]["role"] != "user":
        raise ValueError("a list of messages must end with the user's, which the model answers.")
    return messages


def checked_queries(given: Any) -> list[str]:
    """Return a list of queries. The path of a text file stands for all that the file holds."""
    if isinstance(given, os.PathLike) or (isinstance(given, str) and _TEXT_FILE.fullmatch(given)):
        path = Path(_file(os.fspath(given), "Give a text file, or the query itself."))
        given = path.expanduser().read_text("utf-8-sig").strip()
    return list(dict.fromkeys(_as_typed([given] if isinstance(given, str) else given)))


def checked_texts(given: Any) -> Any:
    """Return a list of texts, or the path of a file of them."""
    if isinstance(given, str | os.PathLike):
        return _file(os.fspath(given), "Give a file, or a list of texts.")
    if not isinstance(given, Iterable) or isinstance(given, Mapping):
        raise ValueError(f"{given!r} is not a list of texts. Give one, or a file.")
    return _as_typed([text for text in given if not isinstance(text, str) or text.strip()])


def _file(name: str, fix: str) -> str:
    if not Path(name).expanduser().is_file():
        raise ValueError(f"there is no file '{name}'. {fix}")
    return name
