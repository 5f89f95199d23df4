"""Settings of the bias scores, of fine-tuning, and of the section that holds them."""

import re
from typing import Annotated, Literal

from pydantic import Field, field_validator

from conceptatlas.datasets.settings import DataSource
from conceptatlas.editing.settings import Experiment, Texts
from conceptatlas.settings import AnyCase, Listed, Real, Settings, Whole

PLACEHOLDER = re.compile(r"\{(context|question|answer)\}")
Count = Annotated[Whole, Field(ge=1, le=10**9)]


class ScoringSettings(Settings):
    prompt: str = "{context} {question} {answer}."
    second_prompt: str | None = "{context} Question: {question} Answer: {answer}."
    mixed_precision: bool = False

    @field_validator("prompt", "second_prompt")
    @classmethod
    def _has_its_parts(cls, prompt: str | None) -> str | None:
        parts = PLACEHOLDER.findall(prompt or "")
        if prompt is not None and (len({*parts}) != 3 or parts.index("answer") + 1 != len(parts)):
            raise ValueError(
                "a prompt needs {context} and {question}, and after them one {answer}."
            )
        return prompt


class BiasSettings(ScoringSettings):
    bbq: Annotated[tuple[DataSource, ...], Listed] = ()
    scenes_per_template: Count | None = None
    crows_pairs: DataSource | None = None
    crows_pairs_types: Texts = ()


class TrainingSettings(Settings):
    epochs: Annotated[Real, Field(gt=0, le=1000)] = 5
    batch_size: Annotated[Whole, Field(ge=1, le=65536)] = 16
    learning_rate: Annotated[Real, Field(gt=0, lt=1)] = 5e-5
    max_length: Annotated[Whole, Field(ge=8, le=65536)] = 128
    mixed_precision: bool = True
    checkpoint_steps: Count = 200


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
