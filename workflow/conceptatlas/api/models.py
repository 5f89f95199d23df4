"""The model that a function was given: a hub id, a folder, or one that is loaded already."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.hub import default_store, download_whole
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.embeddings.sources import checked_kind, local_path
from conceptatlas.lm.model import Description, Model


class GivenModel:
    def __init__(self, model: Any, tokenizer: Any = None, revision: str | None = None) -> None:
        self.folder: Path | None = None
        if isinstance(model, str | os.PathLike):
            source = SourceSettings.parse({"source": os.fspath(model), "revision": revision})
            self.folder, self.facts = _folder(source)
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
            self.description = Model.of(model, tokenizer)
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


def _folder(source: SourceSettings) -> tuple[Path, dict[str, Any]]:
    kind = checked_kind(source)
    if kind == "hub":
        folder = download_whole(source.source, default_store(), revision=source.revision)
        return folder, {"source": source.source, "revision": folder.name}
    if kind != "folder":
        raise ConceptAtlasError(
            f"'{source.source}' is a file of vectors, which has no output. Give a model's folder."
        )
    return local_path(source.source), {"source": source.source, "revision": None}
