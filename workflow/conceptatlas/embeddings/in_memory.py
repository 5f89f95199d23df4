"""Tables that are in Python already: arrays, tensors, data frames, gensim's vectors and models."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.load import Contents
from conceptatlas.embeddings.numpy_files import as_matrix
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.embeddings.sources import local_path
from conceptatlas.embeddings.token_lists import given_tokens, read_token_list
from conceptatlas.embeddings.tokenizer_files import loaded_vocabulary
from conceptatlas.embeddings.vector_tables import Read, table_vectors
from conceptatlas.io.typed_tables import INDEX, with_plain_index

MATRIX = "matrix"


def read_object(source: Any, settings: SourceSettings, tokens: Any) -> Contents:
    """Read vectors that are already in memory.

    ``tokens`` is a list, a mapping or a tokenizer. It replaces any tokens that the source has.
    """
    if ignored := settings.options & {
        "revision",
        "tensor",
        "table",
        "subfolder",
        "gguf_file",
        "sheet",
    }:
        raise ConceptAtlasError(f"A matrix takes no {min(ignored)}. Leave it out.")
    if hasattr(source, "to_pandas") or hasattr(source, "iloc"):
        vectors, source_tokens = _of_frame(
            source, settings, has_tokens=bool(settings.tokens) or tokens is not None
        )
    else:
        vectors, source_tokens = _of_array(source)
    facts, style = settings.plain(), settings.token_style
    if settings.tokens:
        return Contents(
            vectors, read_token_list(local_path(settings.tokens), len(vectors), settings), facts
        )
    if hasattr(tokens, "get_vocab"):
        return Contents(vectors, loaded_vocabulary(tokens, style), facts)
    if tokens is None and source_tokens is None:
        source_tokens = [str(row) for row in range(len(vectors))]
    if tokens is None and set(source_tokens or ()) == {*map(str, range(len(vectors)))}:
        facts["numbered_rows"] = True
    given = (
        tokens.to_pylist()
        if hasattr(tokens, "to_pylist")
        else source_tokens
        if tokens is None
        else tokens
    )
    return Contents(vectors, given_tokens(given, len(vectors), style, "The token list"), facts)


def _of_array(source: Any) -> Read:
    source, tokens = getattr(source, "wv", source), None
    if hasattr(source, "index_to_key"):
        tokens = [None if key is None else str(key) for key in source.index_to_key]
        source = source.vectors[: len(tokens)]
    elif isinstance(source, Mapping):
        source, tokens = [*map(_on_the_host, source.values())], [*source]
    try:
        values = np.asarray(_on_the_host(getattr(source, "weight", source)))
    except (TypeError, ValueError, RuntimeError) as error:
        raise ConceptAtlasError(
            f"The source is neither a path nor a matrix ({error}). Pass a NumPy array."
        ) from error
    return as_matrix(values, "The matrix"), tokens


def _on_the_host(values: Any) -> Any:
    if not hasattr(values, "detach"):
        return values
    values = values.detach().cpu()
    return values.float() if values.is_floating_point() else values


def _of_frame(frame: Any, settings: SourceSettings, has_tokens: bool) -> Read:
    if isinstance(frame, pa.Table):
        return table_vectors(with_plain_index(frame), settings, "The table")
    frame = frame if hasattr(frame, "iloc") else frame.to_pandas()
    frame = frame.to_frame("vector") if frame.ndim == 1 else frame
    index = [*frame.index]
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    labelled = [(level.name or INDEX, level) for level in levels if level.dtype.kind not in "iu"]
    named = [*labelled, *frame.items()]
    table = pa.Table.from_arrays(
        [_column(column) for _, column in named], [str(name) for name, _ in named]
    )
    vectors, tokens = table_vectors(table, settings, "The DataFrame")
    if tokens is None and not has_tokens and index != [*range(len(index))]:
        # An index other than 0, 1, 2... names the rows: it may hold years, or shuffled row numbers.
        tokens = [*map(str, index)]
    return vectors, tokens


def _column(values: Any) -> pa.Array:
    if values.dtype.kind in "fiub":
        return pa.array(values)
    cells = [np.asarray(_on_the_host(cell)) if hasattr(cell, "detach") else cell for cell in values]
    if not any(isinstance(cell, list | tuple | np.ndarray) for cell in cells[:100]):
        return pa.array(
            [
                None if is_missing else str(cell)
                for cell, is_missing in zip(cells, values.isna(), strict=True)
            ]
        )
    try:
        return pa.array(cells, from_pandas=True)
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise ConceptAtlasError(
            f"The column {values.name!r} cannot be read ({error}). Give each row a flat list."
        ) from None
