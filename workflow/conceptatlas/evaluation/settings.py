"""Settings of the evaluation, of stability, and of names from a model."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from conceptatlas.core.settings import (
    AnyCase,
    Listed,
    MayBeOff,
    NeighbourCounts,
    Real,
    Settings,
    Text,
    Whole,
    check_address,
)
from conceptatlas.datasets.settings import CategoryFile


class NullSettings(Settings):
    """How a score is set against chance."""

    alpha: Annotated[Real, Field(gt=0, lt=1)] = 0.05
    shuffles: Annotated[Whole, Field(ge=10, le=100_000)] = 200
    seed: Annotated[Whole, Field(ge=0, lt=2**32)] = 0


class EvaluationSettings(NullSettings):
    names: Annotated[Literal["names_dataset", "faker", "none"], AnyCase, MayBeOff] = "names_dataset"
    places: Annotated[Literal["countrystatecity", "none"], AnyCase, MayBeOff] = "countrystatecity"
    wordnet: Annotated[Text, MayBeOff] = "auto"
    categories: Annotated[tuple[CategoryFile, ...], Listed] = ()
    # Table 2 of the paper.
    number_ranges: tuple[tuple[Whole, Whole], ...] = (
        (0, 100),
        (100, 262),
        (263, 300),
        (300, 400),
        (400, 999),
        (1816, 2021),
    )

    @field_validator("number_ranges")
    @classmethod
    def _rising(cls, ranges: tuple[tuple[int, int], ...]) -> tuple[tuple[int, int], ...]:
        for low, high in ranges:
            if not 0 <= low < high:
                raise ValueError(f"[{low}, {high}] must rise from 0 or more, as in [0, 100].")
        return ranges

    def references(self, has_wordnet: bool) -> list[str]:
        """Name the tables of outside data that are switched on."""
        is_on = {
            f"names-{self.names}": self.names != "none",
            "places": self.places != "none",
            "wordnet": has_wordnet,
        }
        return [name for name in is_on if is_on[name]]


class StabilitySettings(Settings):
    runs: Annotated[Whole, Field(ge=0, le=1000)] = 10


class NamingSettings(Settings):
    """An instruction model that suggests names: local, or at ``url``."""

    model: Text | None = None
    revision: Text | None = None
    url: Text | None = None
    api_key_variable: Text | None = None
    k: NeighbourCounts = ()
    max_communities: Annotated[Whole, Field(ge=1, le=1_000_000)] = 100

    @model_validator(mode="after")
    def _options_fit(self) -> Self:
        if self.url:
            check_address(self.url)
        if self.model is None and (self.url or self.revision):
            raise ValueError("add 'model', the name of the model that is to suggest names.")
        if self.url and self.revision:
            raise ValueError("a model at a 'url' takes no 'revision'. Remove it.")
        if self.api_key_variable and not self.url:
            raise ValueError("'api_key_variable' goes with a 'url'. Add one, or remove it.")
        if self.api_key_variable and not re.fullmatch("[A-Z_][A-Z0-9_]*", self.api_key_variable):
            raise ValueError(
                "'api_key_variable' takes the name of an environment variable, such as "
                "OPENAI_API_KEY, and not the key itself."
            )
        return self
