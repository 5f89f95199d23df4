"""The one form that every task's examples take, and the pieces that its readers share."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

Record = dict[str, Any]

LABEL_KEYS = ("label", "gold_label", "quality", "is_duplicate", "score")
BINARY = ("false", "true")


class Example(NamedTuple):
    first: str
    second: str | None = None
    label: float = 0  # a class, a score, or where the answer starts in ``second`` (-1 for none)
    group: str | None = None  # the same for the candidates of one question
    candidate: str | None = None
    answers: Sequence[str] = ()


Reader = Callable[[Record], Iterable[Example]]


def field(record: Record, *names: str) -> Any:
    """Return the first of ``names`` that the record has: each form of a task has its own."""
    for name in names:
        if record.get(name) is not None:
            return record[name]
    raise ValueError(f"it has no '{names[0]}'")


def text_of(record: Record, *names: str) -> str:
    if not isinstance(value := field(record, *names), str):
        raise ValueError(f"'{names[0]}' is not text")
    return value


def place_of(value: Any) -> int:
    if not (text := str(value).strip().removesuffix(".0")).isdecimal():
        raise ValueError(f"{text[:40]!r} is no place in a text")
    return int(text)


def class_of(record: Record, classes: Sequence[str] = BINARY) -> int:
    """A class is given by its name or its number. ``classes`` are in Hugging Face's order."""
    value = str(field(record, *LABEL_KEYS)).strip().lower()
    with suppress(ValueError):
        value = f"{float(value):g}"  # pandas writes 1.0
    for known in (classes, [str(number) for number in range(len(classes))]):
        if value in known:
            return known.index(value)
    raise ValueError(f"the label {value[:40]!r} is none of: {', '.join(classes)}")
