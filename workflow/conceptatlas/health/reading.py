"""What a check needs of a source besides its input table."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.checkpoint import NoOutputTable
from conceptatlas.embeddings.downloads import downloaded
from conceptatlas.embeddings.layout import GENERATION_FILE, has_vocabulary, model_folders, names_in
from conceptatlas.embeddings.load import Contents
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.embeddings.sources import base_of, local_path, source_kind
from conceptatlas.embeddings.table import Embeddings
from conceptatlas.health.usage import Generation, generation_tokens
from conceptatlas.io.text_files import read_json_object

_WRITES = re.compile("ForCausalLM|LMHeadModel|ForConditionalGeneration")


def untied_output(model: Embeddings, read: Callable[[], Contents]) -> np.ndarray | None:
    """Return the output layer's table, unless there is none or it is the input table."""
    try:
        output, _, facts = read()
    except NoOutputTable:
        return None
    refuse_ignored_adapter(facts)
    step = 1 + len(output) // 1000
    is_tied = np.array_equal(output[::step], model.vectors[::step], equal_nan=True)
    return None if is_tied and np.array_equal(output, model.vectors, equal_nan=True) else output


def refuse_ignored_adapter(facts: dict[str, Any]) -> None:
    if facts.get("ignored_adapter"):
        raise ConceptAtlasError(
            f"{facts['source']} has an unmerged LoRA on its table, and lacks the "
            "adapter_config.json with its scale, so the tuned rows cannot be read. Put that file "
            "beside it, or merge it with PEFT."
        )


def generation_in_folder(folder: Path | None) -> Generation:
    """Return the tokens that start and end what the model in ``folder`` writes, if it writes."""
    if folder is None or not folder.is_dir():
        return Generation()
    config = read_json_object(folder / "config.json")
    writes = any(map(_WRITES.search, config.get("architectures") or ()))
    return generation_tokens(config if writes else {}, read_json_object(folder / GENERATION_FILE))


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
