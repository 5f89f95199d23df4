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
from conceptatlas.embeddings.downloads import default_store, downloaded_whole
from conceptatlas.embeddings.hub import download, weights_size
from conceptatlas.embeddings.load import Contents, read_source
from conceptatlas.embeddings.saved_models import refuse_to_overwrite
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.embeddings.sources import can_run, hub_source, local_files, output_side
from conceptatlas.health.reading import generating_tokens, own_output, tokenizer_folder
from conceptatlas.health.result import Health, concluded
from conceptatlas.health.settings import MOST_BYTES_TO_VERIFY
from conceptatlas.health.suspects import find_suspects, unverified
from conceptatlas.health.usage import Generation, generation_tokens, open_tokenizer

if TYPE_CHECKING:
    from conceptatlas.api.models import GivenModel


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
    texts, generating = _documents(corpus), Generation()
    source, store, reader = None, default_store(), tokenizer
    if isinstance(model, str | os.PathLike):
        source = SourceSettings.parse({"source": os.fspath(model), "revision": revision})
        embeddings, side = read_source(source, store, download).embeddings(), output_side(source)
        output = (
            own_output(embeddings, lambda: read_source(side, store, download)) if side else None
        )
        folder = tokenizer_folder(source, store)
        generating, reader = generating_tokens(folder), tokenizer or open_tokenizer(folder)
    elif is_model(model):
        embeddings = load_embeddings(model, tokenizer=tokenizer)
        output = own_output(embeddings, lambda: _loaded_output(model, tokenizer))
        if settings := getattr(model, "generation_config", None):
            generating = generation_tokens(settings.to_dict())
    else:
        embeddings = (
            load_embeddings(model, tokenizer=tokenizer) if tokenizer else as_embeddings(model)
        )
        output = None
    suspects = find_suspects(embeddings, output, reader, texts, generating)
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
        if not np.allclose(table, embeddings.vectors[: len(table)], equal_nan=True):
            raise ConceptAtlasError("The model has changed since it was checked. Check it again.")
        repair_model(original, found, target)

    try:
        if verify is None and source and is_whole:
            _refuse_large(source)
        if verify or (verify is None and is_whole):
            from conceptatlas.health.verification import can_verify, verify_suspects

            can_verify(given().description)
            suspects = verify_suspects(suspects, given().copy())
    except ConceptAtlasError as error:
        if verify:
            raise
        suspects = unverified(suspects, str(error))
    found = concluded(suspects)
    return Health(found, repair if is_whole else None)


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


def _refuse_large(source: SourceSettings) -> None:
    files, remote = local_files(source, to_run=True), hub_source(source, to_run=True)
    if remote and (folder := downloaded_whole(remote, default_store())):
        files, remote = [*files, *folder.iterdir()], None
    size = sum(file.stat().st_size for file in files if file.suffix in (".safetensors", ".bin"))
    if (size := size + (weights_size(remote) if remote else 0)) > MOST_BYTES_TO_VERIFY:
        raise ConceptAtlasError(f"its weights have {size / 1e9:.0f} GB. Set verify to run it")
