"""The model that a function was given: a hub id, a folder, or one that is loaded already."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.checkpoint import NoOutputTable
from conceptatlas.embeddings.downloads import default_store
from conceptatlas.embeddings.hub import download_whole
from conceptatlas.embeddings.in_memory import read_object
from conceptatlas.embeddings.load import Contents
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.embeddings.sources import can_run, checked_kind, hub_source, local_path
from conceptatlas.lm.abilities import Use, check_uses
from conceptatlas.lm.adapters import is_adapted, merged
from conceptatlas.lm.model import Description, Model


class GivenModel:
    def __init__(
        self, model: Any, tokenizer: Any = None, revision: str | None = None, use: Use = "audit"
    ) -> None:
        self.folder: Path | None = None
        if isinstance(model, str | os.PathLike):
            source = SourceSettings.parse({"source": os.fspath(model), "revision": revision})
            self.folder, self.facts = _folder(source, use)
            self.description = Description(self.folder)
            self.description.tokenizer = tokenizer or self.description.tokenizer
        elif not hasattr(model, "get_input_embeddings"):
            raise ConceptAtlasError(
                f"A {type(model).__name__} is no model. Give a Hugging Face id, a folder, or a "
                "transformers model with tokenizer=."
            )
        elif tokenizer is None:
            raise ConceptAtlasError("A loaded model needs its tokenizer. Pass it as tokenizer=.")
        else:
            self.description = Model.of(plain(model), tokenizer)
            if self.description.architecture.endswith("ForPreTraining"):
                raise ConceptAtlasError(
                    "This model has two heads. Load it as AutoModelForMaskedLM."
                )
            self.facts = {"source": model.name_or_path or type(model).__name__, "revision": None}

    def copy(self, as_stored: bool = False) -> Model:
        """Return a model to change: ready to run, or in its own precision for saving."""
        if self.folder:
            model = (Model.as_stored if as_stored else Model.as_trained)(self.folder)
            model.tokenizer = self.description.tokenizer
            return model
        assert isinstance(self.description, Model)
        network = deepcopy(self.description.network).eval()
        is_slow = not as_stored and network.device.type == "cpu"
        return Model.of(network.float() if is_slow else network, self.description.tokenizer)

    @contextmanager
    def loaded(self) -> Iterator[Model]:
        """A model of the caller's stays on its device, and is left in the mode that it was in."""
        if self.folder:
            yield self.copy()
            return
        assert isinstance(self.description, Model)
        modes = {module: module.training for module in self.description.network.modules()}
        self.description.network.eval()
        try:
            yield self.description
        finally:
            for module, was_training in modes.items():
                module.training = was_training


def plain(model: Any) -> Any:
    """Return the model, or a copy into which its PEFT adapter is merged."""
    return merged(deepcopy(model)) if hasattr(model, "merge_and_unload") else model


def loaded_table(model: Any, settings: SourceSettings, tokens: Any) -> Contents:
    """Read a model of transformers, PEFT or sentence-transformers as it is in memory."""
    tokens = getattr(model, "tokenizer", None) if tokens is None else tokens
    if tokens is None and not settings.tokens:
        raise ConceptAtlasError("A loaded model needs its tokenizer. Pass it as tokenizer=.")
    if hasattr(model, "_first_module"):
        model = getattr(model[0], "auto_model", None) or model[0].embedding
    layer = model = plain(model)
    if hasattr(model, "get_input_embeddings"):
        is_input = settings.table == "input"
        layer = model.get_input_embeddings() if is_input else model.get_output_embeddings()
    if layer is None:
        raise NoOutputTable("This model has no output table. Leave 'table' out.")
    if is_adapted(layer):
        raise ConceptAtlasError(
            "An adapter is loaded into this model's table. Load it as a PeftModel."
        )
    name = getattr(model, "name_or_path", None) or type(model).__name__
    contents = read_object(layer, settings.model_copy(update={"table": "input"}), tokens)
    # The caller may go on training it.
    return Contents(
        contents.vectors.copy(), contents.vocabulary, settings.plain() | {"source": name}
    )


def _folder(source: SourceSettings, use: Use) -> tuple[Path, dict[str, Any]]:
    kind = checked_kind(source)
    if not can_run(source):
        raise ConceptAtlasError(
            f"'{source.source}' is a file of vectors or weights, which has no output. Give a "
            "model's folder as save_pretrained writes it."
        )
    if remote := hub_source(source, to_run=True):
        uses = [use] if kind == "hub" else []
        folder = download_whole(remote, default_store(), lambda own: check_uses(own, uses))
    if kind == "hub":
        return folder, {"source": source.source, "revision": folder.name}
    return local_path(source.source), {"source": source.source, "revision": None}
