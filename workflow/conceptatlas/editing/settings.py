"""Settings of an edit: its method, how it is fitted, and what it is judged on."""

from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from conceptatlas.auditing.settings import SwapSettings
from conceptatlas.core.settings import AnyCase, Listed, Real, Settings, Text, Whole, one_of
from conceptatlas.datasets.settings import DataSource, checked_texts
from conceptatlas.editing.methods import METHODS
from conceptatlas.scoring.settings import BiasSettings
from conceptatlas.scoring.tasks import TASKS, task_named

MethodName: Any = one_of(METHODS)


class Edit(NamedTuple):
    method: str
    strength: float

    @property
    def name(self) -> str:
        return f"{self.method}-{self.strength:g}"


class RowOptions(Settings):
    spread: Annotated[Real, Field(ge=0, le=100)] = 0.7
    passes: Annotated[Whole, Field(ge=1, le=100_000)] = 120
    rate: Annotated[Real, Field(gt=0, le=10)] = 0.04
    restraint: Annotated[Real, Field(ge=0, le=10_000)] | None = None
    mixed_precision: bool = True


class MethodOptions(RowOptions):
    seeds: Annotated[Whole, Field(ge=1, le=1000)] = 5
    midpoint_k: Whole | Annotated[Literal["finest", "group"], AnyCase] = "finest"


class FitSettings(SwapSettings, RowOptions):
    between: Annotated[Literal["terms", "groups"], AnyCase] = "terms"
    forms: bool = True
    strength: Annotated[Real, Field(gt=0, le=1)] | None = None

    @model_validator(mode="after")
    def _has_terms(self) -> Self:
        if not self.terms:
            raise ValueError("an edit needs 'terms': a list, groups, a file or a shipped set.")
        return self


def _glue_task(spelling: str) -> str:
    task = task_named(spelling)
    if "glue" not in TASKS[task].hub[0].split("/"):
        raise ValueError(f"{task} is not one of GLUE's. Give one that is, or 'labelled'.")
    return task


class ProofSettings(Settings):
    method: MethodName = "equalise"
    baselines: Annotated[tuple[MethodName, ...], Listed] = ()
    task: Annotated[Text, AfterValidator(_glue_task)] | None = None
    labelled: DataSource | None = None
    text: Annotated[
        Any, BeforeValidator(lambda given: None if given is None else checked_texts(given))
    ] = None
    facts: DataSource | None = None
    bias: BiasSettings | None = None

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys([self.method, *self.baselines]))


class EditOptions(FitSettings, ProofSettings):
    pass


class EditStudy(EditOptions):
    name: Text | None = None
    model: Text
    export: bool = True


class EditSettings(Settings):
    studies: Annotated[tuple[EditStudy, ...], Listed] = ()
