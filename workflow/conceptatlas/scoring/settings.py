"""Settings of the bias benchmarks."""

import re
from typing import Annotated, Any

from pydantic import create_model, field_validator

from conceptatlas.core.settings import Count, Listed, Settings, Texts
from conceptatlas.datasets.settings import DataSource
from conceptatlas.scoring.bias import BENCHMARKS

UNEDITED = "none"  # the arm of the model as it was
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
