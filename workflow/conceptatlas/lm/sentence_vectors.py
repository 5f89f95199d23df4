"""An embedder's pooling, prompts, dense layers and similarity, from sentence-transformers' files.

That library would import whichever class modules.json names, so the files are read here.
"""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch.nn import functional

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.layout import MODULES_FILE
from conceptatlas.io.text_files import read_json, read_json_object
from conceptatlas.lm.model import Description

Step = Callable[[torch.Tensor], torch.Tensor]

# Each mode with its key in older configs, in the order in which their vectors are joined.
_POOLING = {
    "cls": "cls_token",
    "max": "max_tokens",
    "mean": "mean_tokens",
    "mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "weightedmean": "weightedmean_tokens",
    "lasttoken": "lasttoken",
}
_SIMILARITIES: dict[str, Callable[[torch.Tensor, torch.Tensor], torch.Tensor]] = {
    "cosine": lambda first, second: functional.cosine_similarity(first, second, dim=-1),
    "dot": lambda first, second: (first * second).sum(-1),
    "euclidean": lambda first, second: -(first - second).norm(dim=-1),
    "manhattan": lambda first, second: -(first - second).abs().sum(-1),
}


def modules_of(model: Description) -> list[tuple[str, Path]]:
    """Return the class name and the folder of each module that the model lists."""
    if not model.folder or not (listing := model.folder / MODULES_FILE).is_file():
        return []
    try:
        return [
            (module["type"].rpartition(".")[2], model.folder / module["path"])
            for module in read_json(listing)
        ]
    except (AttributeError, LookupError, TypeError) as error:
        raise ConceptAtlasError(f"{listing} is damaged ({error!r}). Restore the file.") from None


def library_settings(model: Description) -> dict[str, Any]:
    """Return the settings that sentence-transformers saved for the model and its first module."""
    if not (model.folder and model.weights):
        return {}
    files = [model.folder / "config_sentence_transformers.json"]
    files += sorted(model.weights.glob("sentence_*_config.json"))
    return {key: value for file in files for key, value in read_json_object(file).items()}


class SentenceVectors:
    """Turns token states into one vector for each text. Without modules, it takes their mean."""

    def __init__(self, model: Description) -> None:
        self.settings = library_settings(model)
        modules = modules_of(model)
        names = [name for name, _ in modules]
        is_known = {*names[2:]} <= {"Dense", "LayerNorm", "Normalize"}
        if modules and not (names[:2] == ["Transformer", "Pooling"] and is_known):
            raise ConceptAtlasError(
                f"This model's modules are {', '.join(names)}. An audit can run a Transformer and "
                "a Pooling, and then Dense, LayerNorm and Normalize. Audit this model as a "
                "function from texts to scores."
            )
        self._later_modules = modules[2:]
        pooling = _config_in(modules[1][1]) if modules else {}
        flagged = [mode for mode, key in _POOLING.items() if pooling.get(f"pooling_mode_{key}")]
        modes = pooling.get("pooling_mode") or flagged or "mean"
        self.modes = [modes] if isinstance(modes, str) else modes
        self.pools_prompt = pooling.get("include_prompt", True)
        self.similarity_name = self.settings.get("similarity_fn_name") or "cosine"
        if unknown := {*self.modes, self.similarity_name} - {*_POOLING, *_SIMILARITIES}:
            raise ConceptAtlasError(
                f"This model pools or compares by '{unknown.pop()}', which an audit cannot. Audit "
                "it as a function from texts to scores."
            )
        self.similarity = _SIMILARITIES[self.similarity_name]

    def prompt(self, *names: str) -> str:
        """Return the first of these prompts that the model has."""
        prompts = self.settings.get("prompts") or {}
        return next((prompts[name] or "" for name in names if name in prompts), "")

    def vectors(self, states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """``mask`` marks the tokens to pool. Padding is on the right."""
        vectors = torch.cat([_pooled(mode, states, mask.bool()) for mode in self.modes], -1)
        for step in self._steps:
            vectors = step(vectors)
        return vectors[:, : self.settings.get("truncate_dim")]

    @cached_property
    def _steps(self) -> list[Step]:
        return [_step(name, folder) for name, folder in self._later_modules]


def _pooled(mode: str, states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    ranks = mask * torch.arange(1, mask.shape[1] + 1, device=mask.device)
    if mode in ("cls", "lasttoken"):
        places = mask.int().argmax(1) if mode == "cls" else ranks.argmax(1)
        return states[torch.arange(len(states)), places]
    if mode == "max":
        return states.masked_fill(~mask[..., None], -torch.inf).amax(1)
    weights = (ranks if mode == "weightedmean" else mask).float()[..., None]
    total = weights.sum(1)
    return (states * weights).sum(1) / (total.sqrt() if mode == "mean_sqrt_len_tokens" else total)


def _step(name: str, folder: Path) -> Step:
    if name == "Normalize":
        return functional.normalize
    config, stored = _config_in(folder), _weights_in(folder)
    activation = _activation(config.get("activation_function", "torch.nn.Tanh"))

    def step(vectors: torch.Tensor) -> torch.Tensor:
        weights = {key: weight.to(vectors) for key, weight in stored.items()}
        if name == "LayerNorm":
            shape = vectors.shape[-1:]
            return functional.layer_norm(
                vectors, shape, weights["norm.weight"], weights["norm.bias"]
            )
        output = functional.linear(vectors, weights["linear.weight"], weights.get("linear.bias"))
        if not config.get("use_residual"):
            return activation(output)
        if "residual.weight" in weights:
            vectors = functional.linear(vectors, weights["residual.weight"])
        return activation(output) + vectors

    return step


def _activation(path: str) -> Step:
    name = path.rpartition(".")[2]
    if not (path.startswith("torch.") and name in ("Identity", "Tanh", "ReLU", "GELU", "Sigmoid")):
        raise ConceptAtlasError(
            f"A dense layer of this model ends in {path}, which an audit cannot run. Audit the "
            "model as a function from texts to scores."
        )
    return getattr(torch.nn, name)()


def _config_in(folder: Path) -> dict[str, Any]:
    if not (folder / "config.json").is_file():
        raise ConceptAtlasError(f"{folder} lacks its config.json. Restore the model's files.")
    return read_json_object(folder / "config.json")


def _weights_in(folder: Path) -> dict[str, torch.Tensor]:
    if (folder / "model.safetensors").is_file():
        return load_file(folder / "model.safetensors")
    return torch.load(folder / "pytorch_model.bin", map_location="cpu", weights_only=True)
