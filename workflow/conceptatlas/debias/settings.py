"""Settings of the bias scores, of fine-tuning, and of the section that holds them."""

import re
from typing import Annotated, Any, Literal

from pydantic import Field, create_model, field_validator

from conceptatlas.core.settings import AnyCase, Count, Listed, Settings, Texts, Whole
from conceptatlas.datasets.settings import DataSource
from conceptatlas.debias.benchmarks import BENCHMARKS
from conceptatlas.editing.settings import Experiment
from conceptatlas.lm.settings import TrainingSettings

PLACEHOLDER = re.compile(r"\{(context|question|answer)\}")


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


_FILES: Any = dict.fromkeys(BENCHMARKS, (Annotated[tuple[DataSource, ...], Listed], ()))
_BenchmarkFiles: Any = create_model("BenchmarkFiles", __base__=Settings, **_FILES)


class BiasSettings(ScoringSettings, _BenchmarkFiles):
    scenes_per_template: Count | None = None
    crows_pairs_types: Texts = ()
    stereoset_types: Texts = ()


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
