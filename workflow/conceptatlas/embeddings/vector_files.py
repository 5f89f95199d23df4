"""Recognising a vector file by its first bytes, whatever its name."""

import re
from pathlib import Path

import numpy as np

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.vector_text import read_text_vectors
from conceptatlas.embeddings.word2vec_binary import is_word2vec_binary, read_word2vec_binary
from conceptatlas.io.text_files import (
    UTF16_MARKS,
    numbered_lines,
    open_bytes,
    peek,
    warn_if_not_utf8,
)

_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
_OTHER_FORMATS = (
    (rb"PK\x03\x04", "a zip archive. Unpack it; for a PyTorch checkpoint, give its folder"),
    (rb"GGUF", "a GGUF file, which is not read. Use the model's f32, f16 or bf16 release"),
    (rb"\x93NUMPY", "a NumPy matrix. Give it the suffix .npy, uncompressed"),
    (
        rb"\x80[\x02-\x05]",
        "a pickle, which is never loaded. For a PyTorch checkpoint, give its folder; "
        "for gensim's vectors, write them with save_word2vec_format",
    ),
    (rb"(?s).{4}\x00{4}\{", "a safetensors file. Give its folder, which also has the tokenizer"),
    (rb"version https://git-lfs", "a Git LFS pointer. Run 'git lfs pull'"),
)


def read_vector_file(path: Path) -> tuple[np.ndarray, list[str]]:
    """Return the matrix and the tokens of a GloVe, word2vec or fastText file."""
    with open_bytes(path) as stream:
        start = peek(stream, 2**16)
        for pattern, description in _OTHER_FORMATS:
            if re.match(pattern, start):
                raise ConceptAtlasError(f"{path} is {description}.")
        if start.startswith(_FASTTEXT_MAGIC):
            # Imported here because it needs numba, which takes half a second to load.
            from conceptatlas.embeddings.fasttext_binary import read_fasttext_binary

            vectors, tokens = read_fasttext_binary(stream, path)
        elif is_word2vec_binary(start):
            vectors, tokens = read_word2vec_binary(stream, path)
        elif start[:64].count(b"\0") > 8 and not start.startswith(UTF16_MARKS):
            raise ConceptAtlasError(
                f"{path} is neither UTF-8 text nor a word2vec or current fastText binary. "
                "Save the vectors as UTF-8 text."
            )
        else:
            vectors, tokens = read_text_vectors(numbered_lines(stream, path), path)
    warn_if_not_utf8(tokens, path)
    return vectors, tokens
