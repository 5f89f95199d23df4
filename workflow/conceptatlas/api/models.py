"""The model that a function was given: a hub id, a folder, or one that is loaded already."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

import torch

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.checkpoint import NoOutputTable
from conceptatlas.embeddings.hub import download_whole
from conceptatlas.embeddings.in_memory import read_object
from conceptatlas.embeddings.load import Contents
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.embeddings.sources import (
    can_run,
    checked_kind,
    hub_source,
    local_files,
    local_path,
)
from conceptatlas.embeddings.store import default_store
from conceptatlas.io.hashes import sha256_of
from conceptatlas.lm.abilities import Head, Use, check_uses
from conceptatlas.lm.adapters import is_adapted, merged
from conceptatlas.lm.model import Description, Model, output_layer


class GivenModel:
    def __init__(
        self, model: Any, tokenizer: Any = None, revision: str | None = None, use: Use = "audit"
    ) -> None:
        self.folder: Path | None = None
        if isinstance(model, str | os.PathLike):
            source = SourceSettings.parse({"source": os.fspath(model), "revision": revision})
            self.folder, self.facts = _folder(source, use)
            self.description = Description(self.folder)
            if tokenizer is not None:
                self.description.tokenizer = deepcopy(tokenizer)
                self.description.tokenizer_folder = None
        elif not hasattr(model, "get_input_embeddings"):
            raise ConceptAtlasError(
                f"A {type(model).__name__} is no model. Give a Hugging Face id, a folder, or a "
                "transformers model with tokenizer=. An audit also takes a function of texts."
            )
        elif tokenizer is None:
            raise ConceptAtlasError("A loaded model needs its tokenizer. Pass it as tokenizer=.")
        else:
            _refuse_dispersed(model)
            self.description = Model.of(plain(model), deepcopy(tokenizer))
            if self.description.architecture.endswith("ForPreTraining"):
                raise ConceptAtlasError(
                    "This model has two heads. Load it as AutoModelForMaskedLM."
                )
            self.facts = {"source": model.name_or_path or type(model).__name__, "revision": None}

    def copy(self, as_stored: bool = False, head: Head | None = None) -> Model:
        """Return a model to change: ready to run in float32, or in its own precision for saving."""
        if self.folder:
            model = (Model.as_stored if as_stored else Model.as_trained)(self.folder, head)
            model.tokenizer = self.description.tokenizer
            model.tokenizer_folder = self.description.tokenizer_folder
            return model
        assert isinstance(self.description, Model)
        model = Model.of(deepcopy(self.description.network).eval(), self.description.tokenizer)
        if not as_stored and self._is_narrow():
            model.network.float()
        return model

    def for_saving(self, head: Head | None = None) -> Callable[[], Model]:
        """Return a way to get the model as it is now, which refuses once that has changed."""
        fingerprint = self._fingerprint()

        def unchanged_copy() -> Model:
            if self._fingerprint() != fingerprint:
                raise ConceptAtlasError(
                    f"{self.facts['source']} has changed since it was judged, so the result would "
                    "not hold for the saved model. Restore it, or do the work again."
                )
            return self.copy(as_stored=True, head=head)

        return unchanged_copy

    def _fingerprint(self) -> object:
        if self.folder:
            files = local_files(SourceSettings(source=str(self.folder)), to_run=True)
            return {file: sha256_of(file) for file in files if file.is_file()}
        assert isinstance(self.description, Model)
        digest = hashlib.sha256(self.description.config.to_json_string().encode())
        for tensor in self.description.network.state_dict().values():
            digest.update(tensor.cpu().contiguous().flatten().view(torch.uint8).numpy().data)
        return digest.hexdigest()

    def _is_narrow(self) -> bool:
        """Whether a loaded model computes in 16 bits. A quantised one cannot be widened."""
        assert isinstance(self.description, Model)
        network = self.description.network
        types = {weight.dtype for weight in network.parameters()}
        is_quantised = getattr(network, "is_quantized", False)
        return bool(types & {torch.float16, torch.bfloat16}) and not is_quantised

    @contextmanager
    def loaded(self, head: Head | None = None) -> Iterator[Model]:
        """A model of the caller's stays on its device, and is left in the mode that it was in."""
        if self.folder or self._is_narrow():
            yield self.copy(head=head)
            return
        assert isinstance(self.description, Model)
        modes = {module: module.training for module in self.description.network.modules()}
        self.description.network.eval()
        try:
            yield self.description
        finally:
            for module, was_training in modes.items():
                module.training = was_training


def _refuse_dispersed(model: Any) -> None:
    devices = {weight.device for weight in model.parameters()}
    if len(devices) > 1 or any(device.type == "meta" for device in devices):
        raise ConceptAtlasError(
            "This model's device_map has spread it over several devices, or put a part of it on "
            "disk. Load it onto one device, or give its folder."
        )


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
        layer = model.get_input_embeddings() if is_input else output_layer(model)
    if layer is None:
        raise NoOutputTable("This model has no output table. Leave 'table' out.")
    if getattr(getattr(layer, "weight", None), "is_meta", False):
        _refuse_dispersed(model)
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
        folder = download_whole(remote, default_store(), lambda fetched: check_uses(fetched, uses))
    if kind == "hub":
        return folder, {"source": source.source, "revision": folder.name}
    return local_path(source.source).absolute(), {"source": source.source, "revision": None}
