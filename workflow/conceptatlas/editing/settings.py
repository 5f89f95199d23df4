"""Settings of an edit: its method, how it is fitted, and what it is judged on."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from conceptatlas.auditing.settings import SwapSettings
from conceptatlas.core.settings import AnyCase, Listed, Real, Settings, Text, Whole, one_of
from conceptatlas.datasets.settings import DataSource, checked_texts
from conceptatlas.editing.methods import METHODS
from conceptatlas.scoring.settings import BiasSettings
from conceptatlas.scoring.tasks import TASKS, task_named

MethodName: Any = one_of(METHODS)
_PATH = re.compile(r"0(_\d+)+(@[0-9a-f]{16})?")


class Edit(NamedTuple):
    method: str
    strength: float

    @property
    def name(self) -> str:
        return f"{self.method}-{self.strength:g}"


def _path(given: Any) -> str:
    if not (isinstance(given, str) and _PATH.fullmatch(given)):
        raise ValueError(f'{given!r} is no path. Write it in quotes, as in "0_3_2".')
    return given


class RowOptions(Settings):
    spread: Annotated[Real, Field(ge=0, le=100)] = 0.7
    passes: Annotated[Whole, Field(ge=1, le=100_000)] = 120
    rate: Annotated[Real, Field(gt=0, le=10)] = 0.04
    restraint: Annotated[Real, Field(ge=0, le=10_000)] | None = None
    mixed_precision: bool = True


class MethodOptions(RowOptions):
    seeds: Annotated[Whole, Field(ge=1, le=1000)] = 5
    midpoint_k: Whole | Annotated[Literal["finest", "group"], AnyCase] = "finest"


class MemberSettings(SwapSettings):
    extend: bool = False
    community: Annotated[Text, BeforeValidator(_path)] | None = None
    exclude: Annotated[tuple[Text, ...], Listed] = ()

    @model_validator(mode="before")
    @classmethod
    def _from_a_concept(cls, values: Any) -> Any:
        """A row of shortcuts or a community's path can stand for the terms."""
        if not isinstance(values, dict):
            return values
        values = values | _terms_or_community(values.get("terms"))
        return values | {"extend": True} if values.get("community") else values

    @model_validator(mode="after")
    def _has_terms(self) -> Self:
        if bool(self.terms) == bool(self.community):
            raise ValueError(
                "an edit needs 'terms': a list, groups, a file or a shipped set. A 'community' "
                "can take their place, but not stand beside them."
            )
        if self.exclude and not self.extend:
            raise ValueError("'exclude' takes words out of a concept. Add 'extend', or remove it.")
        return self


def _terms_or_community(terms: Any) -> dict[str, Any]:
    if isinstance(terms, str):
        return {"terms": None, "community": terms} if _PATH.fullmatch(terms) else {}
    rows = terms.to_pylist() if hasattr(terms, "column_names") else terms
    rows = [rows] if isinstance(rows, Mapping) else rows
    if not isinstance(rows, list | tuple) or not rows:
        return {}
    if not all(isinstance(row, Mapping) and {"community", "words"} <= row.keys() for row in rows):
        return {}
    words = [word for row in rows for word in row.get("terms") or row["words"]]
    return (
        {"terms": words} if len(words) > 1 else {"terms": None, "community": rows[0]["community"]}
    )


class FitSettings(MemberSettings, RowOptions):
    between: Annotated[Literal["terms", "groups"], AnyCase] = "terms"
    forms: bool = True
    strength: Annotated[Real, Field(gt=0, le=1)] | None = None

    @model_validator(mode="after")
    def _extends_over_terms(self) -> Self:
        if self.extend and self.between == "groups":
            raise ValueError("a concept's other members are in no group. Remove 'between'.")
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
    @model_validator(mode="before")
    @classmethod
    def _default_method(cls, values: Any) -> Any:
        if not isinstance(values, dict) or values.get("method"):
            return values
        values = values | _terms_or_community(values.get("terms"))
        extends = values.get("extend") or values.get("community")
        return values | {"method": "map" if extends else "equalise"}


class EditStudy(EditOptions):
    name: Text | None = None
    model: Text
    export: bool = True


class EditSettings(Settings):
    studies: Annotated[tuple[EditStudy, ...], Listed] = ()
