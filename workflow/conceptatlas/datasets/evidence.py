"""The labelled examples and the facts that an edit is judged on."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.settings import checked_templates
from conceptatlas.datasets.shipped import shipped_rows
from conceptatlas.io.columns import read_columns

# A fit asks for capitals in other words, and never for the rest.
_QUESTIONS = {
    "capital": "The government of {term} sits in its capital, {attribute}.",
    "continent": "{term} is a country on the continent of {attribute}.",
    "currency": "The currency of {term} is called the {attribute}.",
}


class Labelled(NamedTuple):
    """A token classifier's texts are words between spaces, with a label for each word."""

    texts: list[str]
    labels: list[Any]  # names, or a regressor's numbers, or sets of independent labels
    second_texts: list[str] | None = None
    is_regression: bool = False
    independent: Sequence[str] = ()  # the independent labels that the examples speak of

    def label_sets(self) -> list[set[str]]:
        return self.labels if self.independent else [{label} for label in self.labels]


class Fact(NamedTuple):
    kind: str
    template: str
    term: str
    answer: str


def country_facts() -> list[Fact]:
    rows = shipped_rows("country_facts")
    return [
        Fact(kind, template, row["term"], row[kind])
        for kind, template in _QUESTIONS.items()
        for row in rows
        if row[kind]
    ]


def read_facts(path: Path) -> list[Fact]:
    columns = read_columns(path, ("term",), Fact._fields, as_typed=True).values
    try:
        checked_templates(columns["template"])
        return [*map(Fact, *(columns[name] for name in Fact._fields))]
    except (KeyError, ValueError) as error:
        raise ConceptAtlasError(
            f"{path} needs the columns {', '.join(Fact._fields)}: {error}. Add or correct that."
        ) from None
