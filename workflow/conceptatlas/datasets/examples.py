"""The one form that every task's examples take, and the pieces that its readers share."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Self

Record = dict[str, Any]

LABEL_KEYS = ("label", "gold_label", "quality", "is_duplicate", "score")
BINARY = ("false", "true")
# The tasks whose classes are also written as false and true.
YES_OR_NO = {
    "cola": ("unacceptable", "acceptable"),
    "mrpc": ("not_equivalent", "equivalent"),
    "qqp": ("not_duplicate", "duplicate"),
    "sst2": ("negative", "positive"),
    "wnli": ("not_entailment", "entailment"),
}


class StoredClass(int):
    """A class's number, with the name that its file gives it, as Hugging Face's files do."""

    name: str | None

    def __new__(cls, number: int, name: str | None) -> Self:
        stored = super().__new__(cls, number)
        stored.name = name
        return stored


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


def named_class(name: str, classes: Sequence[str]) -> str | None:
    """Return the class with this name, or the only one that it abbreviates ("neg", "negative")."""
    name = name.casefold()
    same = [class_name for class_name in classes if class_name.casefold() == name]
    longer = [
        class_name
        for class_name in classes
        if class_name.casefold().startswith(name) and len(name) > 2
    ]
    found = same or longer * name.isalpha()
    return found[0] if len(found) == 1 else None


def class_of(record: Record, classes: Sequence[str] = BINARY) -> int:
    """A class is given by its name or its number. ``classes`` are in Hugging Face's order."""
    label = field(record, *LABEL_KEYS)
    # Another file can have the same classes in another order.
    if isinstance(label, StoredClass) and (name := named_class(label.name or "", classes)):
        return classes.index(name)
    value = str(label).strip().lower()
    with suppress(ValueError):
        value = f"{float(value):g}"  # pandas writes 1.0
    numbers = [str(number) for number in range(len(classes))]
    for known in (classes, numbers, BINARY if classes in YES_OR_NO.values() else ()):
        if value in known:
            return known.index(value)
    raise ValueError(f"the label {value[:40]!r} is none of: {', '.join(classes)}")
