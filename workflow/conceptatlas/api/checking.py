"""The function `check_vocabulary`."""

import os
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from conceptatlas.api.auditing import File
from conceptatlas.api.functions import as_embeddings, is_model, load_embeddings
from conceptatlas.api.progress import shows_progress
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.documents import Document, documents_in, read_documents
from conceptatlas.embeddings.hub import download
from conceptatlas.embeddings.load import Contents, read_source
from conceptatlas.embeddings.saved_models import refuse_to_overwrite
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.embeddings.sources import can_run, output_side
from conceptatlas.embeddings.store import default_store
from conceptatlas.health.reading import generation_in_folder, tokenizer_folder, untied_output
from conceptatlas.health.result import Health
from conceptatlas.health.run import Vocabulary, check
from conceptatlas.health.size_limit import refuse_large
from conceptatlas.health.usage import Generation, generation_tokens, open_tokenizer

if TYPE_CHECKING:
    from conceptatlas.api.models import GivenModel
    from conceptatlas.lm.model import Model


@shows_progress
def check_vocabulary(
    model: Any,
    *,
    corpus: File | Iterable[Any] | None = None,
    verify: bool | None = None,
    tokenizer: Any = None,
    revision: str | None = None,
) -> Health:
    """List the tokens whose rows are broken, and say which of them are in use.

    Args:
        model: A Hugging Face id, a folder, a loaded model with ``tokenizer``, or anything else that
            `load_embeddings` reads. The check needs only its tables and its tokenizer.
        corpus: Your own texts or conversations, or a file of them, in which to count the suspects.
        verify: Whether to ask the model to repeat the suspects. By default that is done for a
            language model of up to 8 GB.
        tokenizer: The tokenizer of a loaded model.
        revision: A branch, tag or commit on the hub.

    Raises:
        ConceptAtlasError: The model cannot be read, or cannot run though ``verify`` is true.
    """
    texts = _documents(corpus)
    source = None
    if isinstance(model, str | os.PathLike):
        source = SourceSettings.parse({"source": os.fspath(model), "revision": revision})
    vocabulary = _read(source, tokenizer) if source else _in_memory(model, tokenizer)
    is_whole = can_run(source) if source else hasattr(model, "get_input_embeddings")

    @cache
    def given() -> "GivenModel":
        from conceptatlas.api.models import GivenModel

        return GivenModel(model, tokenizer, revision, use="none")

    def repair(target: Path) -> None:
        from conceptatlas.health.repair import repair_model

        refuse_to_overwrite(target, given().folder, is_repair=True)
        original = given().copy(as_stored=True)
        table = original.table.detach().float().cpu().numpy()
        if not np.allclose(table, vocabulary.embeddings.vectors[: len(table)], equal_nan=True):
            raise ConceptAtlasError("The model has changed since it was checked. Check it again.")
        repair_model(original, found, target)

    def load_model() -> "Model":
        if verify is None and source:
            refuse_large(source, default_store())
        from conceptatlas.health.verification import can_verify

        can_verify(given().description)
        return given().copy()

    asks_model = is_whole if verify is None else verify
    found = check(vocabulary, texts, load_model if asks_model else None, must_verify=bool(verify))
    return Health(found, repair if is_whole else None)


def _read(source: SourceSettings, tokenizer: Any) -> Vocabulary:
    store = default_store()
    embeddings, output = read_source(source, store, download).embeddings(), None
    if side := output_side(source):
        output = untied_output(embeddings, lambda: read_source(side, store, download))
    folder = tokenizer_folder(source, store)
    tokenizer = tokenizer or open_tokenizer(folder)
    return Vocabulary(embeddings, output, tokenizer, generation_in_folder(folder))


def _in_memory(model: Any, tokenizer: Any) -> Vocabulary:
    if not is_model(model):
        embeddings = (
            load_embeddings(model, tokenizer=tokenizer) if tokenizer else as_embeddings(model)
        )
        return Vocabulary(embeddings, None, tokenizer, Generation())
    embeddings = load_embeddings(model, tokenizer=tokenizer)
    output = untied_output(embeddings, lambda: _loaded_output(model, tokenizer))
    settings = getattr(model, "generation_config", None)
    generation = generation_tokens(settings.to_dict()) if settings else Generation()
    return Vocabulary(embeddings, output, tokenizer, generation)


def _documents(corpus: Any) -> list[Document]:
    if corpus is None:
        return []
    if isinstance(corpus, str | os.PathLike):
        if not (path := Path(corpus).expanduser()).is_file():
            raise ConceptAtlasError(f"corpus: there is no file '{corpus}'. Give a file, or a list.")
        return read_documents(path)
    if (
        not isinstance(corpus, Iterable)
        or isinstance(corpus, Mapping)
        or getattr(corpus, "ndim", 1) > 1
    ):
        raise ConceptAtlasError("corpus: give a file, or a list of texts, rows or conversations.")
    entries = corpus.to_pylist() if hasattr(corpus, "to_pylist") else corpus
    return documents_in(enumerate(entries, start=1), "The corpus")


def _loaded_output(model: Any, tokenizer: Any) -> Contents:
    from conceptatlas.api.models import loaded_table

    return loaded_table(model, SourceSettings(source="model", table="output"), tokenizer)
