"""Settings for reading a model's embeddings."""

from typing import Annotated, Literal

from pydantic import Field

from conceptatlas.settings import AnyCase, Settings

TokenStyle = Literal["words", "sentencepiece", "byte_level", "wordpiece"]
Text = Annotated[str, Field(min_length=1)]


class EmbeddingSettings(Settings):
    keep_special: bool = False


class SourceSettings(Settings):
    """Where one model's table and tokens are."""

    source: Text
    revision: Text | None = None
    tensor: Text | None = None
    tokens: Text | None = None
    token_style: Annotated[TokenStyle, AnyCase] | None = None
