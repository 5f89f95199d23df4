"""Settings of an edit of some terms: how it is fitted, and what it is judged on."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, model_validator

from conceptatlas.auditing.settings import SwapSettings
from conceptatlas.core.settings import AnyCase, Listed, Settings, Text
from conceptatlas.datasets.settings import DataSource, checked_texts
from conceptatlas.debias.settings import BiasSettings
from conceptatlas.editing.settings import MethodName, RowOptions


class FitSettings(SwapSettings, RowOptions):
    between: Annotated[Literal["terms", "groups"], AnyCase] = "terms"

    @model_validator(mode="after")
    def _has_terms(self) -> Self:
        if not self.terms:
            raise ValueError("an edit needs 'terms': a list, groups, a file or a shipped set.")
        return self


class ProofSettings(Settings):
    method: MethodName = "equalise"
    baselines: Annotated[tuple[MethodName, ...], Listed] = ()
    task: Text | None = None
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
