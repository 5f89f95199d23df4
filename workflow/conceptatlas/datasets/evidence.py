"""The labelled examples and the facts that an edit is judged on."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.lexicon import without_article
from conceptatlas.datasets.settings import checked_templates
from conceptatlas.datasets.shipped import Slot, shipped_rows
from conceptatlas.io.columns import read_columns

# A fit asks for capitals in other words, and never for the rest.
_QUESTIONS = {
    "capital": (
        "The government of {term} sits in its capital, {attribute}.",
        "The seat of government of {term} is {attribute}.",
        "The embassies in {term} are in the city of {attribute}.",
    ),
    "continent": (
        "{term} is a country on the continent of {attribute}.",
        "The continent on which you find {term} is {attribute}.",
        "Of all the continents, {term} belongs to {attribute}.",
    ),
    "currency": (
        "The currency of {term} is called the {attribute}.",
        "The unit of money in {term} is the {attribute}.",
        "The banks of {term} use its currency, the {attribute}.",
    ),
}
_REPETITIONS = (
    "She said {term}, and he also said {attribute}.",
    "The word was {term}. Yes, it was {attribute}.",
)


class Labelled(NamedTuple):
    """A token classifier's texts are words between spaces, with a label for each word."""

    texts: list[str]
    labels: list[Any]  # names, or a regressor's numbers, or sets of independent labels
    second_texts: list[str] | None = None
    is_regression: bool = False
    independent: Sequence[str] = ()  # the independent labels that the examples speak of
    groups: list[str] | None = None
    templates: list[int] | None = None  # which one each text was made from
    is_relevance: bool = False  # whether a label says how well the second text answers the first

    def label_sets(self) -> list[set[str]]:
        return self.labels if self.independent else [{label} for label in self.labels]

    def has(self, label: str) -> np.ndarray:
        return np.array([label in labels for labels in self.label_sets()])

    @property
    def clusters(self) -> np.ndarray:
        """Texts from one template are resampled together, and any other on its own."""
        return np.array(self.templates or range(len(self.texts)))

    def comparable(self, places: Sequence[int]) -> list[int]:
        """Return those of the places whose query has texts of different relevance among them."""
        grades = Counter(query for query, _ in {(self.texts[at], self.labels[at]) for at in places})
        return [place for place in places if grades[self.texts[place]] > 1]

    def only(self, places: Sequence[int], by_word: bool = False) -> "Labelled":
        def taken(column: list[Any] | None) -> Any:
            return column and [column[place] for place in places]

        labels = taken(self.labels)
        if by_word:
            tags = iter(self.labels)
            by_text = [[next(tags) for _ in text.split(" ")] for text in self.texts]
            labels = [tag for text_tags in taken(by_text) for tag in text_tags]
        columns = ("texts", "second_texts", "groups", "templates")
        return self._replace(
            labels=labels, **{name: taken(getattr(self, name)) for name in columns}
        )


class Fact(NamedTuple):
    kind: str
    template: str
    term: str
    answer: str


def country_facts() -> list[Fact]:
    rows = shipped_rows("country_facts")
    return [
        Fact(kind, template, row["term"], row[kind])
        for kind, templates in _QUESTIONS.items()
        for template in templates
        for row in rows
        if row[kind]
    ]


def open_questions(slot: Slot, use: Literal["fit", "choose"]) -> list[str]:
    """Return questions with no given answer. Every fourth is for choosing an edit's strength."""
    questions = [row["template"] for row in shipped_rows("recall") if row["slot"] == slot]
    return [text for place, text in enumerate(questions) if (place % 4 == 3) == (use == "choose")]


def repetitions(terms: Sequence[str]) -> list[Fact]:
    """Ask a model to say each term again, which it can only while it tells them apart."""
    return [
        Fact("repeating the term", template, term, without_article(term))
        for template in _REPETITIONS
        for term in terms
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
