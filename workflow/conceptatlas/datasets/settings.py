"""Settings that say where outside data is."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, field_validator, model_validator

from conceptatlas.embeddings.settings import Text
from conceptatlas.settings import MayBeOff, Settings, check_address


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
