"""Settings for reading a model's embeddings."""

from typing import Annotated, Literal

from conceptatlas.core.settings import AnyCase, Settings, Text, Texts

TokenStyle = Literal["words", "sentencepiece", "byte_level", "wordpiece"]
Side = Literal["input", "output"]


class EmbeddingSettings(Settings):
    keep_special: bool = False


class SourceSettings(Settings):
    """Where one model's table and tokens are."""

    source: Text
    revision: Text | None = None
    tensor: Text | None = None
    tokens: Text | None = None
    token_style: Annotated[TokenStyle, AnyCase] | None = None
    table: Annotated[Side, AnyCase] = "input"
    subfolder: Text | None = None
    gguf_file: Text | None = None
    sheet: Text | None = None
    token_column: Text | None = None
    vector_columns: Texts = ()

    @property
    def options(self) -> set[str]:
        return {*self.model_dump(exclude_defaults=True)} - {"source"}
