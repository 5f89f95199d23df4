"""Settings that say where outside data is."""

from pathlib import Path
from typing import Any

from pydantic import model_validator

from conceptatlas.embeddings.settings import Text
from conceptatlas.settings import Settings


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
