"""Settings for reading a model's embeddings."""

from typing import Annotated, Literal

from conceptatlas.core.settings import AnyCase, Settings, Text

TokenStyle = Literal["words", "sentencepiece", "byte_level", "wordpiece"]


class EmbeddingSettings(Settings):
    keep_special: bool = False


class SourceSettings(Settings):
    """Where one model's table and tokens are."""

    source: Text
    revision: Text | None = None
    tensor: Text | None = None
    tokens: Text | None = None
    token_style: Annotated[TokenStyle, AnyCase] | None = None
