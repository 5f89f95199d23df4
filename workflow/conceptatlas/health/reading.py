"""What a check needs of a source besides its input table."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from conceptatlas.embeddings.checkpoint import NoOutputTable
from conceptatlas.embeddings.downloads import downloaded
from conceptatlas.embeddings.layout import has_vocabulary, model_folders, names_in
from conceptatlas.embeddings.load import Contents
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.embeddings.sources import base_of, local_path, source_kind
from conceptatlas.embeddings.table import Embeddings


def own_output(model: Embeddings, read: Callable[[], Contents]) -> np.ndarray | None:
    """Return the output layer's table, unless there is none or it is the input table."""
    try:
        output = read().vectors
    except NoOutputTable:
        return None
    step = 1 + len(output) // 1000
    is_tied = np.array_equal(output[::step], model.vectors[::step], equal_nan=True)
    return None if is_tied and np.array_equal(output, model.vectors, equal_nan=True) else output


def tokenizer_folder(source: SourceSettings, store: Path) -> Path | None:
    kind, path = source_kind(source.source), local_path(source.tokens or source.source)
    if source.tokens or kind == "checkpoint":
        is_beside = path.name == "tokenizer.json" or (kind == "checkpoint" and not source.tokens)
        return path.parent if is_beside else path
    if kind == "hub" and (fetched := downloaded(source, store)):
        path = store / fetched.folder
    elif kind != "folder":
        return None
    weights, tokenizer = model_folders(path, source.subfolder if kind == "folder" else None)
    if not has_vocabulary(names_in(tokenizer)) and (base := base_of(weights)):
        return tokenizer_folder(base, store)
    return tokenizer
