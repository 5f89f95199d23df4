"""The table and the tokenizer in a GGUF file, quantised or not."""

import math
from pathlib import Path
from typing import Any

import gguf
import numpy as np

from conceptatlas.core.errors import ConceptAtlasError, did_you_mean
from conceptatlas.embeddings.settings import SourceSettings, TokenStyle
from conceptatlas.embeddings.spelling import STYLES, Vocabulary, from_bytes, guess_spelling
from conceptatlas.embeddings.tensors import (
    FLOAT_TYPES,
    Files,
    StoredTensor,
    check_complete,
    damaged,
)
from conceptatlas.io.limits import MAX_HEADER_BYTES, check_shape

_INPUT, _OUTPUT = "token_embd.weight", "output.weight"
_STYLES: dict[str, TokenStyle] = {"gpt2": "byte_level"}
_STYLES |= dict.fromkeys(("llama", "t5", "bert"), "sentencepiece")  # BERT's is respelt that way
_NAMED_TOKENS = ("bos", "eos", "eot", "unknown", "seperator", "padding", "cls", "mask")
_ROWS_PER_READ = 4096
_MOST_HEADER_VALUES = 5_000_000  # twice what 262,144 tokens with their merges need


class CutShort(ConceptAtlasError):
    """The file ends within its header."""


class Header(gguf.GGUFReader):
    """The reader, for a file of which only the start may be here."""

    def __init__(self, path: Path, name: str) -> None:
        self.name, self._folder, self._values_read = name, path.parent, 0
        self.stored: dict[str, StoredTensor] = {}
        try:
            super().__init__(path)
        except EOFError:
            raise CutShort(str(damaged(path.parent, name, "its GGUF header is cut"))) from None
        except (LookupError, ValueError, OverflowError, RecursionError) as error:
            raise damaged(path.parent, name, error) from None

    def _get(self, offset: int, dtype: Any, count: int = 1, override_order: Any = None) -> Any:
        # The reader would go on through the empty values that lie past the end.
        if (end := int(offset) + int(count) * np.dtype(dtype).itemsize) > MAX_HEADER_BYTES:
            raise ValueError(f"its header claims more than {MAX_HEADER_BYTES:,} bytes")
        self._values_read += 1  # each costs the reader a few hundred bytes
        if self._values_read > _MOST_HEADER_VALUES:
            raise ValueError(f"its header has more than {_MOST_HEADER_VALUES:,} values")
        if end > len(self.data):
            raise EOFError
        if self.byte_order != "I":
            raise ValueError("it was saved for a big-endian machine")
        return np.frombuffer(self.data, dtype, int(count), int(offset))

    def _build_tensors(self, start_offs: int, fields: list[Any]) -> None:
        for field in fields:
            *_, sizes, (number,), (offset,) = field.parts
            kind, shape = gguf.GGMLQuantizationType(number), tuple(map(int, sizes[::-1]))
            values, size = gguf.GGML_QUANT_SIZES[kind]
            self.stored[field.name] = StoredTensor(
                *(field.name, self.name, kind.name, shape, (int(start_offs) + int(offset)).__int__),
                packed_bytes=math.prod(shape) // values * size,
            )

    def vocabulary(self, style: TokenStyle | None) -> Vocabulary:
        try:
            return self._vocabulary(style)
        except (LookupError, TypeError, ValueError) as error:
            raise damaged(self._folder, self.name, f"its tokenizer: {error}") from None

    def _vocabulary(self, style: TokenStyle | None) -> Vocabulary:
        if (tokens := self.get_field("tokenizer.ggml.tokens")) is None:
            raise ConceptAtlasError(
                f"{self.name} holds no tokenizer. Set 'tokens' to the model's tokenizer.json."
            )
        spellings = [from_bytes(tokens.parts[part].tobytes()) for part in tokens.data]
        style = style or _STYLES.get(self._value("model"))
        spelling = STYLES[style] if style else guess_spelling(spellings)
        named = {self._value(f"{role}_token_id") for role in _NAMED_TOKENS}
        kinds = dict(enumerate(self._value("token_type") or ()))
        found: Vocabulary = []
        for row, text in enumerate(spellings):
            kind = kinds.get(row)
            is_special = row in named or kind in (gguf.TokenType.CONTROL, gguf.TokenType.UNKNOWN)
            if text == f"[PAD{row}]":  # the converter's name for a row without a token
                found.append(None)
            elif kind == gguf.TokenType.UNUSED:
                found.append(spelling.token(text, special=True)._replace(role="reserved"))
            elif kind == gguf.TokenType.USER_DEFINED:
                found.append(spelling.added_token(text, special=is_special))
            else:
                found.append(spelling.token(text, special=is_special))
        return found

    def _value(self, key: str) -> Any:
        return (field := self.get_field(f"tokenizer.ggml.{key}")) and field.contents()


def find_gguf_table(headers: list[Header], settings: SourceSettings) -> StoredTensor:
    stored = {name: tensor for header in headers for name, tensor in header.stored.items()}
    # A tied model has no output tensor.
    name = settings.tensor or (
        _OUTPUT if settings.table == "output" and _OUTPUT in stored else _INPUT
    )
    if name not in stored:
        raise ConceptAtlasError(
            f"{headers[0].name} has no tensor '{name}'.{did_you_mean(name, stored)} Give all the "
            "parts of a language model, or set 'tensor'."
        )
    check_shape(stored[name].shape, f"{name} in {headers[0].name}")
    return stored[name]


def read_gguf_table(files: Files, table: StoredTensor) -> tuple[np.ndarray, dict[str, Any]]:
    """Return the values, and what the provenance should say of them."""
    offset, (rows, width) = check_complete(files, table), table.shape
    values, row_bytes = np.empty((rows, width), np.float32), table.byte_count // rows
    with files.open(table.file) as stream, np.errstate(all="ignore"):
        stream.seek(offset)
        for start in range(0, rows, _ROWS_PER_READ):
            block = values[start : start + _ROWS_PER_READ]
            packed = np.frombuffer(stream.read(len(block) * row_bytes), np.uint8)
            try:
                kind = gguf.GGMLQuantizationType[table.dtype]
                block[:] = gguf.dequantize(packed.reshape(len(block), row_bytes), kind)
            except (NotImplementedError, ValueError) as error:
                raise ConceptAtlasError(
                    f"The table of {files} cannot be decoded from {table.dtype} ({error}). Use "
                    "another of the model's GGUF files, such as Q8_0."
                ) from None
    return values, {"dequantised": table.dtype not in FLOAT_TYPES}
