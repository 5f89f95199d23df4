"""Reading any source that is on disk."""

import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.adapters import adapt, changes_to_table, saved_table
from conceptatlas.embeddings.checkpoint import Checkpoint, find_table, is_weight_of, parts_of
from conceptatlas.embeddings.downloads import GGUF_HEADER, Download, downloaded
from conceptatlas.embeddings.layout import (
    ADAPTER_WEIGHTS,
    PARALLEL_SHARD,
    adapter_config,
    has_vocabulary,
    model_folders,
    names_in,
    weight_files,
)
from conceptatlas.embeddings.numpy_files import read_numpy_file
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.embeddings.sources import (
    base_of,
    checked_kind,
    checkpoint_parts,
    local_gguf,
    local_path,
    token_source,
)
from conceptatlas.embeddings.spelling import Vocabulary
from conceptatlas.embeddings.table import Embeddings, assemble, kept_keys
from conceptatlas.embeddings.tensors import Folder, StoredTensor, damaged, read_tensor
from conceptatlas.embeddings.token_lists import read_token_list, tokens_for_rows
from conceptatlas.embeddings.tokenizer_files import read_tokenizer
from conceptatlas.embeddings.vector_files import read_vector_file
from conceptatlas.io.limits import check_shape
from conceptatlas.io.tables import provenance
from conceptatlas.io.text_files import read_json_object

logger = logging.getLogger(__name__)

Fetch = Callable[[SourceSettings, Path], Download | None]
ReadBase = Callable[[SourceSettings], "Contents"]


class Contents(NamedTuple):
    """What a source holds, and the facts that identify it."""

    vectors: np.ndarray
    vocabulary: Vocabulary
    facts: dict[str, Any]

    def embeddings(
        self, *, keep_special: bool = False, restrict_to: pa.Table | None = None
    ) -> Embeddings:
        """Set rows aside. ``restrict_to`` is the token table of another model."""
        facts, allowed = self.facts, None
        if restrict_to is not None:
            facts = {**facts, "restrict_to": provenance(restrict_to).get("model")}
            allowed = set(kept_keys(restrict_to))
        return assemble(
            self.vectors, self.vocabulary, facts, keep_special=keep_special, allowed=allowed
        )


def read_source(settings: SourceSettings, store: Path, fetch: Fetch = downloaded) -> Contents:
    """Read a table with its tokens. ``fetch`` downloads a model on the hub into ``store``."""
    path, kind = local_path(settings.source), checked_kind(settings)

    def read_base(base: SourceSettings) -> Contents:
        inherited = {key: getattr(settings, key) for key in ("table", "tensor", "token_style")}
        return read_source(base.model_copy(update=inherited), store, fetch)

    if kind == "hub":
        return _read_download(settings, store, fetch(settings, store), read_base)
    if kind in ("vectors", "numpy"):
        return _read_matrix(path, settings, kind)
    if parts := local_gguf(settings):
        return _read_gguf(parts, [part.name for part in parts], settings)
    if kind == "checkpoint" and path.name not in ADAPTER_WEIGHTS:
        names = [part.name for part in checkpoint_parts(path)]
        return _read_checkpoint(
            Checkpoint(Folder(path.parent), names), path.parent, path.parent, settings
        )
    folder = path if kind == "folder" else path.parent
    return _read_folder(*model_folders(folder, settings.subfolder), settings, read_base)


def _read_download(
    settings: SourceSettings, store: Path, download: Download | None, read_base: ReadBase
) -> Contents:
    if download is None or download.lacks(store):
        raise ConceptAtlasError(
            f"The download of {settings.source} is missing or incomplete. Delete {store} and "
            "run again with network access."
        )
    pinned, folder = (
        settings.model_copy(update={"revision": download.revision}),
        store / download.folder,
    )
    if not download.file:
        return _read_folder(folder, folder, pinned, read_base)
    if download.packed_bytes is not None:
        return _read_gguf([folder / GGUF_HEADER], [settings.source], pinned, download.table)
    vectors, facts = _read_table(folder, download.table, pinned)
    return Contents(vectors, _vocabulary(folder, len(vectors), settings), facts)


def _read_folder(
    folder: Path, tokenizer: Path, settings: SourceSettings, read_base: ReadBase
) -> Contents:
    files = Folder(folder)
    if not (weights := [name for name in ADAPTER_WEIGHTS if name in files.names][:1]):
        return _read_checkpoint(Checkpoint(files), folder, tokenizer, settings)

    @cache
    def base() -> Contents:
        if weight_files(files.names):
            return _read_checkpoint(Checkpoint(files), folder, tokenizer, settings)
        if named := base_of(folder):
            return read_base(named)
        raise ConceptAtlasError(
            f"The adapter in {folder} needs its base model, which is not found. Set "
            "base_model_name_or_path in its adapter_config.json, or merge it and give that folder."
        )

    adapter = Checkpoint(files, weights)
    saved = settings.tensor or saved_table(adapter, settings.table)
    if saved in adapter.file_of:
        vectors, facts = _read_table(folder, find_table(adapter, {}, tensor=saved), settings)
    else:
        vectors, facts = base().vectors, settings.plain() | {"base": base().facts}
        is_tied = is_weight_of("input", base().facts.get("tensor") or "")
        module, changes = changes_to_table(adapter, settings.table, is_tied)
        adapt(vectors, files, module, changes, adapter_config(folder))
    has_tokens = settings.tokens or has_vocabulary(names_in(tokenizer))
    vocabulary = _vocabulary(tokenizer, len(vectors), settings) if has_tokens else base().vocabulary
    return Contents(vectors, vocabulary, facts | {"adapter": weights[0]})


def _read_checkpoint(
    checkpoint: Checkpoint, folder: Path, tokenizer: Path, settings: SourceSettings
) -> Contents:
    vocabulary = None if settings.tokens else read_tokenizer(tokenizer, settings.token_style)
    config = read_json_object(folder / "config.json")
    count = len(vocabulary) if vocabulary else None
    table = find_table(
        checkpoint, config, tensor=settings.tensor, side=settings.table, token_count=count
    )
    vectors, facts = _read_table(folder, table, settings)
    return Contents(vectors, vocabulary or _vocabulary(tokenizer, len(vectors), settings), facts)


def _read_table(
    folder: Path, table: StoredTensor, settings: SourceSettings
) -> tuple[np.ndarray, dict[str, Any]]:
    """Assemble a table from its tensor and any further shards, row mapping or adapter."""
    logger.info("reading %s, %s %s", table.name, list(table.shape), table.dtype)
    files, changes = Folder(folder), dict(table.companions)
    facts = {**settings.plain(), "tensor": table.name, "dtype": table.dtype}
    vectors = read_tensor(files, table)
    if shards := [changes.pop(role) for role in [*changes] if PARALLEL_SHARD.fullmatch(role)]:
        vectors = _joined([vectors, *(read_tensor(files, shard) for shard in shards)], folder)
    if mapping := changes.pop("mapping", None):
        rows = read_tensor(files, mapping).astype(np.int64)
        if rows.ndim != 1 or not ((rows >= 0) & (rows < len(vectors))).all():
            raise damaged(files, mapping.file, "its mapping points outside its table")
        check_shape((len(rows), vectors.shape[1]), folder)
        vectors, facts["distinct_rows"] = vectors[rows], len(vectors)
    if changes and (config := adapter_config(folder)):
        adapt(vectors, files, parts_of(table.name)[0], changes, config)
    elif changes:
        if not settings.tensor:  # a user who names the tensor has chosen the untuned table
            facts["ignored_adapter"] = sorted(tensor.name for tensor in changes.values())
        logger.warning(
            "%s has an unmerged LoRA adapter on its table, which is ignored: this is the untuned "
            "table. Put the adapter_config.json with its scale beside it, or merge it with PEFT",
            folder,
        )
    return vectors, facts


def _joined(shards: list[np.ndarray], folder: Path) -> np.ndarray:
    """Join the shards of a table, which Llama 2 splits by columns and Llama 3 by rows."""
    width = read_json_object(folder / "params.json").get("dim")
    widths = [shard.shape[1] for shard in shards]
    if width not in (widths[0], sum(widths)) or len({shard.shape for shard in shards}) > 1:
        raise ConceptAtlasError(
            f"The numbered files in {folder} each hold a slice of the table. Put them all "
            "there, with the params.json that gives its width."
        )
    return np.concatenate(shards, axis=int(width != widths[0]))


def _read_gguf(
    parts: list[Path], names: list[str], settings: SourceSettings, table: StoredTensor | None = None
) -> Contents:
    from conceptatlas.embeddings.gguf_files import Header, find_gguf_table, read_gguf_table

    headers = [*map(Header, parts, names)]
    table = table or find_gguf_table(headers, settings)
    vectors, facts = read_gguf_table(Folder(parts[0].parent, names), table)
    if settings.tokens:
        vocabulary = _vocabulary(parts[0].parent, len(vectors), settings)
    else:
        vocabulary = headers[0].vocabulary(settings.token_style)
    facts |= {"tensor": table.name, "dtype": table.dtype}
    return Contents(vectors, vocabulary, settings.plain() | facts)


def _vocabulary(tokenizer: Path, rows: int, settings: SourceSettings) -> Vocabulary:
    if settings.tokens:
        return read_token_list(local_path(settings.tokens), rows, settings)
    return read_tokenizer(tokenizer, settings.token_style)


def _read_matrix(path: Path, settings: SourceSettings, kind: str) -> Contents:
    is_numpy, tokens = kind == "numpy", token_source(settings)
    vectors, spellings = (
        read_numpy_file(path, settings.tensor) if is_numpy else read_vector_file(path, settings)
    )
    if spellings is not None and settings.tokens and not is_numpy:
        raise ConceptAtlasError(
            f"{path} has tokens of its own, so it takes no 'tokens'. Remove it."
        )
    if tokens and (is_numpy or spellings is None):
        vocabulary = read_token_list(tokens, len(vectors), settings)
    elif spellings and any(spellings):
        vocabulary = tokens_for_rows(spellings, len(vectors), settings.token_style, path)
    else:
        raise ConceptAtlasError(
            f"{path} has values but no tokens. Set 'tokens' to a file with one token per line, or "
            f"save that file as {path.with_suffix('.tokens.txt')}."
        )
    return Contents(vectors, vocabulary, settings.plain())
