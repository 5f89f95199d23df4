"""Settings that say where outside data is."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from conceptatlas.core.settings import AnyCase, MayBeOff, Settings, Text, Whole, check_address


class CategoryFile(Settings):
    """One of the user's tables of words and labels."""

    path: Text
    name: Text | None = None
    sheet: Text | None = None
    word_column: Text | None = None
    label_column: Text | None = None
    match_case: bool = False
    match_pieces: bool = False

    @model_validator(mode="before")
    @classmethod
    def _bare_path(cls, values: Any) -> Any:
        return {"path": values} if isinstance(values, str) else values

    @property
    def file(self) -> Path:
        return Path(self.path).expanduser()

    @property
    def reference_name(self) -> str:
        return self.name or Path(self.file.name.removesuffix(".gz")).stem


class DataSource(Settings):
    """A benchmark's file: a path, a web address, "real", "demo" or "none"."""

    source: Annotated[Text, MayBeOff]
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")] | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare_source(cls, values: Any) -> Any:
        return {"source": values} if isinstance(values, str | bool) else values

    @field_validator("source")
    @classmethod
    def _public(cls, source: str) -> str:
        if "://" in source:
            check_address(source)
        return source


class CorpusSource(DataSource):
    """A text, with or without tags. ``columns`` counts from one, as in {word: 1, pos: 3}."""

    format: Annotated[Literal["auto", "text", "conll"], AnyCase] = "auto"
    columns: dict[
        Annotated[str, Field(pattern="^[a-z][a-z0-9_]{0,29}$")], Annotated[Whole, Field(ge=1)]
    ] = Field(default_factory=dict)
