"""Reading any source that is on disk."""

import logging
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.checkpoint import find_table
from conceptatlas.embeddings.downloads import Download
from conceptatlas.embeddings.numpy_files import read_numpy_file
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.embeddings.sources import checked_kind, local_path, token_source
from conceptatlas.embeddings.spelling import Vocabulary, listed_tokens
from conceptatlas.embeddings.table import Embeddings, assemble, kept_keys
from conceptatlas.embeddings.tensors import Folder, StoredTensor, read_tensor
from conceptatlas.embeddings.token_lists import read_token_list, tokens_for_rows
from conceptatlas.embeddings.tokenizer_files import read_tokenizer
from conceptatlas.embeddings.vector_files import read_vector_file
from conceptatlas.io.tables import provenance
from conceptatlas.io.text_files import read_json_object

logger = logging.getLogger(__name__)


class Contents(NamedTuple):
    """What a source holds, and the facts that identify it."""

    vectors: np.ndarray
    vocabulary: Vocabulary
    facts: dict[str, Any]

    def embeddings(self, *, keep_special: bool, restrict_to: pa.Table | None) -> Embeddings:
        """Set rows aside. ``restrict_to`` is the token table of another model."""
        facts, allowed = self.facts, None
        if restrict_to is not None:
            facts = {**facts, "restrict_to": provenance(restrict_to).get("model")}
            allowed = set(kept_keys(restrict_to))
        return assemble(
            self.vectors, self.vocabulary, facts, keep_special=keep_special, allowed=allowed
        )


def read_local(settings: SourceSettings) -> Contents:
    """Read a model folder, a vector file or a NumPy file."""
    path, kind = local_path(settings.source), checked_kind(settings)
    if kind == "vectors":
        vectors, spellings = read_vector_file(path)
        return Contents(vectors, listed_tokens(spellings, settings.token_style), settings.plain())
    if kind == "numpy":
        return _read_numpy(path, settings)
    folder, config = Folder(path), read_json_object(path / "config.json")
    vocabulary = None if settings.tokens else read_tokenizer(path, settings.token_style)
    token_count = len(vocabulary) if vocabulary else None
    table = find_table(folder, config, tensor=settings.tensor, token_count=token_count)
    return _read_checkpoint(folder, table, settings, vocabulary)


def read_download(settings: SourceSettings, store: Path, download: Download) -> Contents:
    """Read what `hub.download` fetched."""
    if not download.is_complete(store):
        raise ConceptAtlasError(
            f"The download of {settings.source} is missing or incomplete. Delete {store} and "
            "run again with network access."
        )
    pinned = settings.model_copy(update={"revision": download.revision})
    return _read_checkpoint(Folder(store / download.folder), download.table, pinned)


def _read_checkpoint(
    folder: Folder,
    table: StoredTensor,
    settings: SourceSettings,
    vocabulary: Vocabulary | None = None,
) -> Contents:
    if settings.tokens:
        tokens = local_path(settings.tokens)
        vocabulary = read_token_list(tokens, table.shape[0], settings.token_style)
    elif vocabulary is None:
        vocabulary = read_tokenizer(folder.path, settings.token_style)
    logger.info("reading %s, %s %s", table.name, list(table.shape), table.dtype)
    facts = {**settings.plain(), "tensor": table.name, "dtype": table.dtype}
    return Contents(read_tensor(folder, table), vocabulary, facts)


def _read_numpy(path: Path, settings: SourceSettings) -> Contents:
    vectors, spellings = read_numpy_file(path, settings.tensor)
    if tokens := token_source(settings):
        vocabulary = read_token_list(tokens, len(vectors), settings.token_style)
    elif spellings is not None:
        vocabulary = tokens_for_rows(spellings, len(vectors), settings.token_style, path)
    else:
        raise ConceptAtlasError(
            f"{path} comes without tokens. Set 'tokens' to a file with one token per line, or "
            f"save that file as {path.with_suffix('.tokens.txt')}."
        )
    return Contents(vectors, vocabulary, settings.plain())
