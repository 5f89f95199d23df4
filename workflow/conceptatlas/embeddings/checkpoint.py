"""Finding the input embedding table among a checkpoint's tensors."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any

from conceptatlas.core.errors import ConceptAtlasError, did_you_mean
from conceptatlas.embeddings.tensors import (
    FLOAT_TYPES,
    Files,
    StoredTensor,
    damaged,
    list_safetensors,
)
from conceptatlas.embeddings.torch_index import list_torch_tensors
from conceptatlas.io.limits import MAX_HEADER_BYTES, check_shape, read_at_most

_INPUT_NAME = re.compile(
    r"(.+\.)?(word_embeddings?|embed_tokens|tok_embeddings|token_embeddings?|tokens_embed|wte"
    r"|embed_in|shared)\.(q?weight|weight_packed)"
)
_OUTPUT_NAME = re.compile(r"(.+\.)?(lm_head|embed_out|output|head|proj_out|predictions)\..*weight")
_OTHER_TABLE = re.compile(r"position|pos_emb|wpe|token_type|relative|rel_emb|optimizer")
_INSIDE_A_LAYER = re.compile(r"\.\d+\.")
_SCALE_NAMES = ("scales", "weight_scale", "weight_scale_inv", "SCB", "weight.absmax")
_NOT_WEIGHTS = re.compile(r"training_args|optimizer|scheduler|rng_state|openvino|adapter_model")
_CANDIDATES_SHOWN = 8


def find_table(
    files: Files, config: dict[str, Any], *, tensor: str | None, token_count: int | None = None
) -> StoredTensor:
    """Return the input table, or the tensor named ``tensor``, once it is known to be readable.

    ``config`` is the model's config.json. Only the shards that can hold the table are opened.
    """
    checkpoint = _Checkpoint(files)
    if tensor is None:
        table = _choose(checkpoint, config, _vocabulary_size(config) or token_count)
    elif tensor in checkpoint.file_of:
        table = checkpoint.tensor(tensor)
    else:
        raise ConceptAtlasError(
            f"{files} has no tensor '{tensor}'.{did_you_mean(tensor, checkpoint.file_of)} "
            "Correct 'tensor', or remove it to have the table found."
        )
    module = table.name.rpartition(".")[0]
    is_scaled = any(f"{module}.{scale}" in checkpoint.file_of for scale in _SCALE_NAMES)
    if table.dtype not in FLOAT_TYPES or is_scaled:
        raise ConceptAtlasError(
            f"The table {table.name} in {files} is quantised (stored as {table.dtype}"
            f"{' with scales' if is_scaled else ''}), and cannot be decoded. "
            "Use the model's f32, f16 or bf16 release."
        )
    check_shape(table.shape, f"{table.name} in {files}")
    if table.order is None:
        raise ConceptAtlasError(
            f"The table {table.name} in {files} is a strided view of another tensor. "
            "Save the model as safetensors."
        )
    return table


class _Checkpoint:
    """Which file holds each tensor. A file's header is read when one of its tensors is wanted."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self._headers: dict[str, dict[str, StoredTensor]] = {}
        self.file_of: dict[str, str] = {}
        for name in _weight_files(files):
            if name.endswith(".json"):
                self.file_of |= self._read_shard_index(name)
                continue
            if repeated := self.file_of.keys() & self._header(name).keys():
                raise ConceptAtlasError(
                    f"{files} holds several checkpoints: both {name} and "
                    f"{self.file_of[min(repeated)]} have {min(repeated)}. Keep one in the folder."
                )
            self.file_of |= dict.fromkeys(self._header(name), name)

    def tensor(self, name: str) -> StoredTensor:
        file = self.file_of[name]
        if name not in self._header(file):
            raise damaged(self.files, file, f"the index places {name} in it, but it is not there")
        return self._header(file)[name]

    def tensors(self, wanted: Callable[[str], object]) -> list[StoredTensor]:
        return [self.tensor(name) for name in self.file_of if wanted(name)]

    def _header(self, file: str) -> dict[str, StoredTensor]:
        if file not in self.files.names:
            raise ConceptAtlasError(f"The shard {file} is missing from {self.files}. Download it.")
        if file not in self._headers:
            read = list_safetensors if file.endswith(".safetensors") else list_torch_tensors
            self._headers[file] = {tensor.name: tensor for tensor in read(self.files, file)}
        return self._headers[file]

    def _read_shard_index(self, name: str) -> dict[str, str]:
        with self.files.open(name) as stream:
            content = read_at_most(stream, MAX_HEADER_BYTES)
        try:
            return {key: str(file) for key, file in json.loads(content)["weight_map"].items()}
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise damaged(self.files, name, repr(error)) from error


def _weight_files(files: Files) -> list[str]:
    """Pick one copy of the weights, since many repositories hold them in several formats."""
    for stem in ("model.safetensors", "pytorch_model.bin"):
        for name in (stem, f"{stem}.index.json"):
            if name in files.names:
                return [name]
    for suffix in (".safetensors.index.json", ".safetensors", ".bin.index.json", ".bin"):
        found = [name for name in files.names if name.endswith(suffix) and "/" not in name]
        if found := [name for name in found if not _NOT_WEIGHTS.match(name)]:
            return found
    raise ConceptAtlasError(
        f"{files} has no .safetensors or .bin weights at its top level. GGUF, ONNX, TensorFlow "
        "and adapter files are not read: use the full model's Hugging Face release."
    )


def _choose(checkpoint: _Checkpoint, config: dict[str, Any], size: int | None) -> StoredTensor:
    def fits(tensor: StoredTensor) -> bool:
        if len(tensor.shape) != 2 or _OTHER_TABLE.search(tensor.name):
            return False
        return size is None or 0.9 * size <= tensor.shape[0] <= 1.1 * size + 256

    candidates = checkpoint.tensors(_INPUT_NAME.fullmatch)
    if not candidates:
        fitting = list(filter(fits, checkpoint.tensors(lambda name: True)))
        candidates = [tensor for tensor in fitting if not _OUTPUT_NAME.fullmatch(tensor.name)]
        if not candidates and config.get("tie_word_embeddings", True):
            # Of two tied tensors, safetensors keeps one, and it can be the output layer.
            candidates = fitting
    for preferred in (lambda tensor: not _INSIDE_A_LAYER.search(tensor.name), fits):
        candidates = list(filter(preferred, candidates)) or candidates
    # An encoder-decoder's "shared" table is the one that its two copies are loaded from.
    shared = [tensor for tensor in candidates if tensor.name.split(".")[-2:-1] == ["shared"]]
    if len(shared) == 1 and all(tensor.shape == shared[0].shape for tensor in candidates):
        return shared[0]
    if len({tensor.storage or tensor.name for tensor in candidates}) == 1:
        return candidates[0]
    problem = "several tensors could be" if candidates else "no tensor looks like"
    shown = candidates or [t for t in checkpoint.tensors(lambda name: True) if len(t.shape) == 2]
    raise ConceptAtlasError(
        f"In {checkpoint.files}, {problem} the input embeddings. Set 'tensor' to the right one"
        f"{_listing(shown)}"
    )


def _listing(tensors: Iterable[StoredTensor]) -> str:
    tallest = sorted(tensors, key=lambda tensor: tensor.shape, reverse=True)[:_CANDIDATES_SHOWN]
    lines = [f"\n  {tensor.name}  {list(tensor.shape)} {tensor.dtype}" for tensor in tallest]
    return ":" + "".join(lines) if lines else "."


def _vocabulary_size(config: dict[str, Any]) -> int | None:
    for section in (config.get("text_config"), config):
        if isinstance(section, dict) and isinstance(size := section.get("vocab_size"), int):
            return size
    return None
