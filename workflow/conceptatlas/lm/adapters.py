"""A PEFT adapter, merged into its base so that it runs and is saved as a plain model."""

from pathlib import Path
from typing import Any

import torch

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.adapters import saved_table
from conceptatlas.embeddings.checkpoint import Checkpoint
from conceptatlas.embeddings.layout import ADAPTER_WEIGHTS, adapter_config, names_in, weight_files
from conceptatlas.embeddings.sources import HUB_STORE, base_of, local_path
from conceptatlas.embeddings.store import default_store, downloaded_whole
from conceptatlas.embeddings.tensors import Folder
from conceptatlas.lm.abilities import Head

_HEADS: dict[str, Head] = {"SEQ_CLS": "sequence", "TOKEN_CLS": "tokens", "QUESTION_ANS": "spans"}
_HEADS |= {"CAUSAL_LM": "language", "SEQ_2_SEQ_LM": "language"}


class Adapter:
    def __init__(self, folder: Path) -> None:
        files = Folder(folder)
        self.folder, self.config = folder, adapter_config(folder)
        self.tensors = Checkpoint(
            files, [name for name in ADAPTER_WEIGHTS if name in files.names][:1]
        )
        self.head = _HEADS.get(self.config.get("task_type") or "")
        self.base = self._base()

    @staticmethod
    def is_in(folder: Path) -> bool:
        return bool(adapter_config(folder) and {*ADAPTER_WEIGHTS} & {*names_in(folder)})

    @property
    def labels(self) -> int:
        """The size of the head that was tuned with it, which the base's config does not know."""
        ends = (".classifier.weight", ".classifier.out_proj.weight", ".score.weight")
        found = self.tensors.tensors(lambda name: name.endswith(ends))
        return found[0].shape[0] if found and self.head in ("sequence", "tokens") else 0

    def supplies(self, weight: str) -> bool:
        return f"base_model.model.{weight}" in self.tensors.file_of

    def merged_into(self, network: Any) -> Any:
        from peft import PeftModel

        if saved := saved_table(self.tensors, "input"):
            rows = self.tensors.tensor(saved).shape[0]
            network.resize_token_embeddings(rows, mean_resizing=False)
        try:
            return merged(PeftModel.from_pretrained(network, self.folder, local_files_only=True))
        except (KeyError, RuntimeError, TypeError, ValueError) as error:
            raise ConceptAtlasError(
                f"The adapter in {self.folder} does not fit {self.base} "
                f"({str(error).splitlines()[0]}). Correct base_model_name_or_path in its config."
            ) from error

    def _base(self) -> Path:
        if weight_files(names_in(self.folder)):
            return self.folder
        if base := base_of(self.folder):
            fetched = (
                downloaded_whole(base, store) for store in (Path(HUB_STORE), default_store())
            )
            if found := next(
                filter(Path.is_dir, filter(None, (local_path(base.source), *fetched))), None
            ):
                return found
        raise ConceptAtlasError(
            f"The adapter in {self.folder} needs its base model, which is not found. Set "
            "base_model_name_or_path in its adapter_config.json, or merge it and give that folder."
        )


def merged(adapted: Any) -> Any:
    """Return the plain model that computes what this one does. ``adapted`` is used up."""
    if adapted.active_peft_config.is_prompt_learning:
        raise ConceptAtlasError(
            "This adapter learns a prompt, and cannot be merged into a model. Use its base."
        )
    inner = adapted.get_base_model()
    layers = inner.get_input_embeddings(), inner.get_output_embeddings()
    if layers[1] is not None and any(map(is_adapted, layers)):
        # Merging into a tied table would also change the other side.
        output = next(
            module for module in layers[1].modules() if isinstance(module, torch.nn.Linear)
        )
        output.weight = torch.nn.Parameter(output.weight.detach().clone())
        for config in (inner.config, inner.config.get_text_config()):
            config.tie_word_embeddings = False
    return adapted.merge_and_unload()


def is_adapted(module: Any) -> bool:
    return type(module).__module__.startswith("peft.")
