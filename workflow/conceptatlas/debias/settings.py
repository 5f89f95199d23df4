"""Settings of the experiments: their groups of tokens, their edits and their fine-tuning."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from conceptatlas.core.errors import did_you_mean
from conceptatlas.core.settings import (
    AnyCase,
    Count,
    Listed,
    Real,
    Settings,
    Text,
    Texts,
    Whole,
    one_of,
)
from conceptatlas.datasets.settings import DataSource
from conceptatlas.datasets.shipped import TERM_SETS, shipped_rows
from conceptatlas.editing.settings import Edit, MethodName, MethodOptions
from conceptatlas.lm.settings import TrainingSettings
from conceptatlas.scoring.settings import BiasSettings

ShippedSet: Any = one_of(TERM_SETS)

_PATH = re.compile(r"0(_\d+)+(@[0-9a-f]{16})?")


def _as_path(value: Any) -> Any:
    if not isinstance(value, str):
        raise ValueError("YAML reads a bare path such as 0_3 as a number. Write '0_3' in quotes.")
    if not _PATH.fullmatch(value):
        raise ValueError(f"'{value}' is no path. Write '0_3_2', or '0_3_2@' and its members_hash.")
    return value


class Group(Settings):
    """The tokens of one concept, and the words by which a benchmark mentions it."""

    name: Text | None = None
    words: Annotated[Texts, Field(min_length=1)]
    communities: Annotated[tuple[Annotated[str, BeforeValidator(_as_path)], ...], Listed] = ()
    seed_words: Texts = ()
    labels: Texts = ()
    k: Whole | None = None
    min_precision: Annotated[Real, Field(ge=0, le=1)] = 0.25
    add: Texts = ()
    leave_out: Texts = ()
    terms: ShippedSet | None = None
    core: bool = False

    @model_validator(mode="before")
    @classmethod
    def _words_of_a_shipped_set(cls, values: Any) -> Any:
        if (
            not isinstance(values, dict)
            or (name := str(values.get("terms")).lower()) not in TERM_SETS
        ):
            return values
        words = [row["term"].removeprefix("the ") for row in shipped_rows(f"terms/{name}")]
        return {"name": name, "words": words} | values

    @model_validator(mode="after")
    def _chooses_tokens(self) -> Self:
        if not (self.communities or self.seed_words or self.labels or self.add or self.terms):
            raise ValueError(
                "choose tokens with 'communities', 'seed_words', 'labels', 'add' or 'terms'."
            )
        return self

    @property
    def title(self) -> str:
        return self.name or " and ".join(self.words)


class Experiment(MethodOptions):
    name: Text
    model: Text
    groups: Annotated[tuple[Group, ...], Listed, Field(min_length=1)]
    methods: Annotated[tuple[MethodName, ...], Listed, Field(min_length=1)] = ("resample",)
    strengths: Annotated[
        tuple[Annotated[Real, Field(ge=0.001, le=10)], ...], Listed, Field(min_length=1)
    ] = (1.0,)
    tied_output: Annotated[Literal["follow", "keep"], AnyCase] = "follow"
    fine_tune: bool | Texts = True
    export: bool = True

    @field_validator("groups")
    @classmethod
    def _distinct(cls, groups: tuple[Group, ...]) -> tuple[Group, ...]:
        if len({group.title for group in groups}) < len(groups):
            raise ValueError("two groups have the same name or words. Join them, or name them.")
        return groups

    @model_validator(mode="after")
    def _tunes_its_own_edits(self) -> Self:
        for name in self.tuned_edits:
            if name not in self.edits:
                raise ValueError(
                    f"fine_tune names '{name}', but the edits are: {', '.join(self.edits)}."
                    + did_you_mean(name, self.edits)
                )
        return self

    @property
    def edits(self) -> dict[str, Edit]:
        edits = (Edit(method, strength) for method in self.methods for strength in self.strengths)
        return {edit.name: edit for edit in edits}

    @property
    def tuned_edits(self) -> tuple[str, ...]:
        return tuple(self.edits) if self.fine_tune is True else self.fine_tune or ()


class FineTuningSettings(TrainingSettings):
    tasks: Annotated[tuple[Annotated[Literal["pos", "ner"], AnyCase], ...], Listed] = ("pos",)
    seeds: Annotated[Whole, Field(ge=1, le=1000)] = 1
    controls: bool = False
    train: DataSource | None = None
    test: DataSource | None = None
    wikipedia: DataSource | None = None
    max_train_sentences: Count | None = None
    max_test_sentences: Count | None = None
    max_wikipedia_sentences: Count | None = None


class DebiasSettings(Settings):
    experiments: Annotated[tuple[Experiment, ...], Listed] = ()
    data: Annotated[Literal["real", "demo"], AnyCase] = "real"
    bias: BiasSettings = BiasSettings()
    fine_tuning: FineTuningSettings = FineTuningSettings()
