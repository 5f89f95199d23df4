"""Readers of the tasks that classify or score one or two texts."""

from collections.abc import Iterator, Sequence

from conceptatlas.datasets.examples import BINARY, Example, Reader, Record, class_of, field, text_of

ENTAILMENT = ("entailment", "not_entailment")
INFERENCE = ("entailment", "neutral", "contradiction")
COLA_HEADER = ("source", "label", "mark", "sentence")


def texts(
    first: Sequence[str], second: Sequence[str] = (), classes: Sequence[str] = BINARY
) -> Reader:
    """Return a reader that takes each text from the first of its columns that a file has."""

    def read(record: Record) -> Iterator[Example]:
        if record.get("gold_label") != "-":  # MNLI's mark where its annotators did not agree
            other = text_of(record, *second) if second else None
            yield Example(text_of(record, *first), other, class_of(record, classes))

    return read


def similarity(record: Record) -> Iterator[Example]:
    score = float(str(field(record, "score", "label")).replace(",", "."))
    if not 0 <= score <= 5:
        raise ValueError(f"the score {score} is not from 0 to 5")
    yield Example(text_of(record, "sentence1"), text_of(record, "sentence2"), score)
