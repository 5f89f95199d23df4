"""The function `check_vocabulary`."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from conceptatlas.api.auditing import File
from conceptatlas.api.functions import as_embeddings, is_model, load_embeddings
from conceptatlas.api.progress import shows_progress
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.settings import checked_texts
from conceptatlas.datasets.templates import own_texts
from conceptatlas.embeddings.downloads import default_store, downloaded_whole
from conceptatlas.embeddings.hub import download, weights_size
from conceptatlas.embeddings.load import Contents, read_source
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.embeddings.sources import can_run, hub_source, local_files, output_side
from conceptatlas.health.reading import own_output, tokenizer_folder
from conceptatlas.health.result import Health, concluded
from conceptatlas.health.settings import MOST_BYTES_TO_VERIFY
from conceptatlas.health.suspects import find_suspects, unverified
from conceptatlas.health.usage import open_tokenizer

if TYPE_CHECKING:
    from conceptatlas.api.models import GivenModel


@shows_progress
def check_vocabulary(
    model: Any,
    *,
    corpus: File | Iterable[str] | None = None,
    verify: bool | None = None,
    tokenizer: Any = None,
    revision: str | None = None,
) -> Health:
    """List the tokens whose rows are broken, and say which of them are in use.

    Args:
        model: A Hugging Face id, a folder, a loaded model with ``tokenizer``, or anything else that
            `load_embeddings` reads. The check needs only its tables and its tokenizer.
        corpus: Your own texts, or a file of them, in which to count the suspects.
        verify: Whether to ask the model to repeat the suspects. By default that is done for a
            language model of up to 8 GB.
        tokenizer: The tokenizer of a loaded model.
        revision: A branch, tag or commit on the hub.

    Raises:
        ConceptAtlasError: The model cannot be read, or cannot run though ``verify`` is true.
    """
    try:
        texts = () if corpus is None else own_texts(checked_texts(corpus))
    except ValueError as error:
        raise ConceptAtlasError(f"corpus: {error}") from None
    source, store = None, default_store()
    if isinstance(model, str | os.PathLike):
        source = SourceSettings.parse({"source": os.fspath(model), "revision": revision})
        embeddings, side = read_source(source, store, download).embeddings(), output_side(source)
        output = (
            own_output(embeddings, lambda: read_source(side, store, download)) if side else None
        )
        tokenizer = tokenizer or open_tokenizer(tokenizer_folder(source, store))
    elif is_model(model):
        embeddings = load_embeddings(model, tokenizer=tokenizer)
        output = own_output(embeddings, lambda: _loaded_output(model, tokenizer))
    else:
        embeddings = (
            load_embeddings(model, tokenizer=tokenizer) if tokenizer else as_embeddings(model)
        )
        output = None
    suspects = find_suspects(embeddings, output, tokenizer, texts)
    is_whole = can_run(source) if source else hasattr(model, "get_input_embeddings")

    @cache
    def given() -> "GivenModel":
        from conceptatlas.api.models import GivenModel

        return GivenModel(model, tokenizer, revision, use="none")

    def repair(target: Path) -> None:
        from conceptatlas.health.repair import repair_model
        from conceptatlas.lm.saving import refuse_to_overwrite

        refuse_to_overwrite(target, given().folder)
        repair_model(given().copy(as_stored=True), given().folder, found, target)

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
