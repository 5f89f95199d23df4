"""Finding the input or the output table among a checkpoint's tensors."""

import json
import logging
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from conceptatlas.core.errors import ConceptAtlasError, did_you_mean
from conceptatlas.embeddings.layout import PARALLEL_SHARD, weight_files
from conceptatlas.embeddings.settings import Side
from conceptatlas.embeddings.sources import INPUT_MODULE
from conceptatlas.embeddings.tensors import (
    FLOAT_TYPES,
    Files,
    StoredTensor,
    damaged,
    list_safetensors,
)
from conceptatlas.embeddings.torch_index import list_torch_tensors
from conceptatlas.io.limits import MAX_HEADER_BYTES, check_shape, read_at_most

logger = logging.getLogger(__name__)

MODULES: dict[Side, re.Pattern[str]] = {
    "input": re.compile(rf"(.+\.)?({INPUT_MODULE})"),
    "output": re.compile(
        r"(.+\.)?(lm_head|embed_out|output|head|proj_out|decoder|vocab_projector|lm_loss"
        r"|output_projection|output_layer|generator_lm_head|pred_layer\.proj)"
    ),
}
INSIDE_A_LAYER = re.compile(r"\.\d+\.")
# A module's name, and the role of one of its tensors. PEFT wraps the modules that it adapts.
_ROLE = re.compile(
    r"(.*?)\.((?:token_adapter\.)?(?:base_layer\.)?(?:q?weight|weight_packed)"
    r"|modules_to_save\.(?:\w+\.)?weight|original_module\.weight"
    r"|lora_.+|token_adapter\..+|trainable_tokens_.+)"
)
_OTHER_TABLE = re.compile(r"position|pos_emb|wpe|token_type|relative|rel_emb|optimizer|lora_")
_SCALE_NAMES = ("scales", "weight_scale", "weight_scale_inv", "SCB", "weight.absmax")
_NO_LANGUAGE_HEAD = re.compile(r".*For(\w+Classification|QuestionAnswering|MultipleChoice)")
_CANDIDATES_SHOWN = 8


class Checkpoint:
    """Which file holds each tensor. A file's header is read when one of its tensors is wanted."""

    def __init__(self, files: Files, weights: list[str] | None = None) -> None:
        self.files, self.weights = files, weights or weight_files(files.names)
        if not self.weights:
            raise ConceptAtlasError(
                f"{files} has no .safetensors or .bin weights, and none in .pth or GGUF files. "
                "ONNX, TensorFlow and Flax files are not read: use the model's PyTorch release."
            )
        self._headers: dict[str, dict[str, StoredTensor]] = {}
        self.file_of: dict[str, str] = {}
        is_parallel = all(map(PARALLEL_SHARD.fullmatch, self.weights))
        self.further_shards = self.weights[1:] if is_parallel else []
        for name in self.weights[:1] if is_parallel else self.weights:
            if name.endswith(".json"):
                self._add_index(name)
            else:
                self._add(name)

    def tensor(self, name: str, file: str | None = None) -> StoredTensor:
        file = file or self.file_of[name]
        if name not in self._header(file):
            raise damaged(self.files, file, f"the index places {name} in it, but it is not there")
        return self._header(file)[name]

    def tensors(self, wanted: Callable[[str], object]) -> list[StoredTensor]:
        return [self.tensor(name) for name in self.file_of if wanted(name)]

    def changes_to(self, module: str) -> dict[str, StoredTensor]:
        """Return what an adapter adds to a module's weight, by role."""
        parts = {name: parts_of(name) for name in self.file_of}
        return {
            role: self.tensor(name)
            for name, (tensor_module, role) in parts.items()
            if tensor_module == module and re.search("lora_|trainable_tokens_", role)
        }

    def _add(self, file: str) -> None:
        if repeated := self.file_of.keys() & self._header(file).keys():
            raise ConceptAtlasError(
                f"{self.files} holds several checkpoints: both {file} and "
                f"{self.file_of[min(repeated)]} have {min(repeated)}. Give one as the source."
            )
        self.file_of |= dict.fromkeys(self._header(file), file)

    def _add_index(self, name: str) -> None:
        listed = shard_index(self.files, name)
        suffix = "." + name.removesuffix(".index.json").rpartition(".")[2]
        shards = [file for file in self.files.names if re.search(rf"-of-\d+{suffix}$", file)]
        if not shards or {*shards} & {*listed.values()}:
            self.file_of |= listed
            return
        logger.warning(
            "%s in %s is of other shards, which are gone. It is ignored", name, self.files
        )
        for shard in shards:
            self._add(shard)

    def _header(self, file: str) -> dict[str, StoredTensor]:
        if file not in self.files.names:
            raise ConceptAtlasError(f"The shard {file} is missing from {self.files}. Download it.")
        if file not in self._headers:
            read = list_safetensors if file.endswith(".safetensors") else list_torch_tensors
            self._headers[file] = {tensor.name: tensor for tensor in read(self.files, file)}
        return self._headers[file]


def shard_index(files: Files, name: str) -> dict[str, str]:
    with files.open(name) as stream:
        content = read_at_most(stream, MAX_HEADER_BYTES)
    try:
        return {key: str(file) for key, file in json.loads(content)["weight_map"].items()}
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise damaged(files, name, repr(error)) from error


def parts_of(name: str) -> tuple[str, str]:
    """Return a tensor's module and its role there."""
    return (found[1], found[2]) if (found := _ROLE.fullmatch(name)) else (name, "")


def is_weight_of(side: Side, name: str) -> bool:
    module, role = parts_of(name)
    is_weight = "weight" in role and not role.startswith(("lora_", "original_module"))
    return is_weight and bool(MODULES[side].fullmatch(module))


def find_table(
    checkpoint: Checkpoint,
    config: dict[str, Any],
    *,
    tensor: str | None = None,
    side: Side = "input",
    token_count: int | None = None,
) -> StoredTensor:
    """Return one side's table, or the tensor named ``tensor``, once it is known to be readable.

    ``config`` is the model's config.json. Only the shards that can hold the table are opened.
    """
    files, size = checkpoint.files, _setting(config, "vocab_size") or token_count
    if tensor is None:
        table = _input_table(checkpoint, config, size)
        table = _output_table(checkpoint, config, table) if side == "output" else table
    elif tensor in checkpoint.file_of:
        table = checkpoint.tensor(tensor)
    else:
        raise ConceptAtlasError(
            f"{files} has no tensor '{tensor}'.{did_you_mean(tensor, checkpoint.file_of)} "
            "Correct 'tensor', or remove it to have the table found."
        )
    module = table.name.rpartition(".")[0]
    is_scaled = any(f"{module}.{scale}" in checkpoint.file_of for scale in _SCALE_NAMES)
    is_static = table.name == "embeddings"  # model2vec's, whose int8 has one scale for all rows
    if (table.dtype not in FLOAT_TYPES and not (is_static and table.dtype == "I8")) or is_scaled:
        raise ConceptAtlasError(
            f"The table {table.name} in {files} is quantised (stored as {table.dtype}"
            f"{' with scales' if is_scaled else ''}), and cannot be decoded. "
            "Use the model's f32, f16, bf16 or GGUF release."
        )
    check_shape(table.shape, f"{table.name} in {files}")
    companions = checkpoint.changes_to(parts_of(table.name)[0])
    companions |= {file: checkpoint.tensor(table.name, file) for file in checkpoint.further_shards}
    if is_static and "mapping" in checkpoint.file_of:
        companions["mapping"] = checkpoint.tensor("mapping")
    if any(part.order is None for part in (table, *companions.values())):
        raise ConceptAtlasError(
            f"The table {table.name} in {files} is a strided view of another tensor. "
            "Save the model as safetensors."
        )
    return replace(table, companions=companions)


def _input_table(checkpoint: Checkpoint, config: dict[str, Any], size: object) -> StoredTensor:
    def fits(tensor: StoredTensor) -> bool:
        if len(tensor.shape) != 2 or _OTHER_TABLE.search(tensor.name):
            return False
        return not isinstance(size, int) or 0.9 * size <= tensor.shape[0] <= 1.1 * size + 256

    candidates = checkpoint.tensors(
        lambda name: is_weight_of("input", name) or name == "embeddings"
    )
    if not candidates:
        fitting = list(filter(fits, checkpoint.tensors(lambda name: True)))
        candidates = [tensor for tensor in fitting if not is_weight_of("output", tensor.name)]
        if not candidates and _is_tied(config):
            # safetensors saves only one of two tied tensors, so the input table may be stored
            # under the name of the output layer.
            candidates = fitting
    for preferred in (lambda tensor: not INSIDE_A_LAYER.search(tensor.name), fits):
        candidates = list(filter(preferred, candidates)) or candidates
    # An encoder and its decoder both load their tables from "shared", so that one is preferred.
    shared = [
        tensor for tensor in candidates if parts_of(tensor.name)[0].rpartition(".")[2] == "shared"
    ]
    if len(shared) == 1 and all(tensor.shape == shared[0].shape for tensor in candidates):
        return shared[0]
    return _the_one(candidates, checkpoint, "input")


def _output_table(
    checkpoint: Checkpoint, config: dict[str, Any], table: StoredTensor
) -> StoredTensor:
    named = checkpoint.tensors(
        lambda name: is_weight_of("output", name) and not INSIDE_A_LAYER.search(name)
    )
    if candidates := [
        tensor
        for tensor in named
        if len(tensor.shape) == 2 and tensor.shape[0] >= table.shape[0] / 8
    ]:
        tallest = max(tensor.shape[0] for tensor in candidates)
        return _the_one(
            [tensor for tensor in candidates if tensor.shape[0] == tallest], checkpoint, "output"
        )
    if _is_tied(config) and not any(
        map(_NO_LANGUAGE_HEAD.match, config.get("architectures") or ())
    ):
        logger.info("the output layer of %s is tied to its input table", checkpoint.files)
        return table
    raise NoOutputTable(f"{checkpoint.files} has no output table. Remove 'table', or set 'tensor'.")


class NoOutputTable(ConceptAtlasError):
    """As a classifier has none."""


def _the_one(candidates: list[StoredTensor], checkpoint: Checkpoint, side: Side) -> StoredTensor:
    if len({tensor.storage or tensor.name for tensor in candidates}) == 1:
        return candidates[0]
    problem = "several tensors could be" if candidates else "no tensor looks like"
    shown = candidates or [t for t in checkpoint.tensors(lambda name: True) if len(t.shape) == 2]
    raise ConceptAtlasError(
        f"In {checkpoint.files}, {problem} the {side} embeddings. Set 'tensor' to the right one"
        f"{_listing(shown)}"
    )


def _listing(tensors: Iterable[StoredTensor]) -> str:
    tallest = sorted(tensors, key=lambda tensor: tensor.shape, reverse=True)[:_CANDIDATES_SHOWN]
    lines = [f"\n  {tensor.name}  {list(tensor.shape)} {tensor.dtype}" for tensor in tallest]
    return ":" + "".join(lines) if lines else "."


def _is_tied(config: dict[str, Any]) -> bool:
    return all(section.get("tie_word_embeddings", True) for section in _sections(config))


def _setting(config: dict[str, Any], key: str) -> Any:
    return next(
        (section[key] for section in _sections(config) if section.get(key) is not None), None
    )


def _sections(config: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the parts of a config in which to look for a setting, the most specific first.

    A vision-language model keeps the settings of its text model in a nested section.
    """
    nested = (config.get(key) for key in ("text_config", "llm_config", "language_config"))
    return [*(section for section in nested if isinstance(section, dict)), config]
