"""What a PEFT adapter does to a table: it replaces it, adds a LoRA to it, or sets some rows."""

import re
from typing import Any

import numpy as np

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.checkpoint import (
    INSIDE_A_LAYER,
    MODULES,
    Checkpoint,
    is_weight_of,
    parts_of,
)
from conceptatlas.embeddings.settings import Side
from conceptatlas.embeddings.tensors import Files, StoredTensor, read_tensor

_MERGE = "Merge it with PEFT's merge_and_unload(), save that model, and give its folder."
_ROWS_PER_STEP = 8192


def saved_table(adapter: Checkpoint, side: Side) -> str | None:
    names = (name for name in adapter.file_of if not INSIDE_A_LAYER.search(name))
    return next((name for name in names if is_weight_of(side, name)), None)


def changes_to_table(
    adapter: Checkpoint, side: Side, is_tied: bool = False
) -> tuple[str, dict[str, StoredTensor]]:
    """Return the table's module, and the tensors that change it."""
    for name in adapter.file_of:
        module, role = parts_of(name)
        if INSIDE_A_LAYER.search(name):
            continue
        if MODULES[side].fullmatch(module):
            return module, adapter.changes_to(module)
        if (
            not role
            and not name.endswith(".bias")
            and MODULES[side].fullmatch(name.rpartition(".")[0])
        ):
            raise ConceptAtlasError(f"The adapter in {adapter.files} has a {name}. {_MERGE}")
    if side == "output" and is_tied:
        # PEFT stores trainable tokens once, and gives them to a tied output layer too.
        module, changes = changes_to_table(adapter, "input")
        return module, {role: changes[role] for role in changes if "trainable_tokens" in role}
    return "", {}


def adapt(
    table: np.ndarray,
    files: Files,
    module: str,
    changes: dict[str, StoredTensor],
    config: dict[str, Any],
) -> None:
    """Apply an adapter's tensors, ``changes``, to ``table`` in place."""
    by_kind = {
        role.removeprefix("token_adapter.").partition(".")[0]: tensor
        for role, tensor in changes.items()
    }
    values = {kind: read_tensor(files, tensor) for kind, tensor in by_kind.items()}
    try:
        if len(by_kind) < len(changes):
            raise ValueError("there are several adapters")
        if {*values} == {"lora_embedding_A", "lora_embedding_B"}:
            _add_lora(
                table, values["lora_embedding_A"].T, values["lora_embedding_B"].T, module, config
            )
        elif {*values} == {"lora_A", "lora_B"}:
            _add_lora(table, values["lora_B"], values["lora_A"], module, config)
        elif {*values} - {"trainable_tokens_original"} == {"trainable_tokens_delta"}:
            rows = config.get("trainable_token_indices") or config["token_indices"]
            rows = _for_module(rows, module) if isinstance(rows, dict) else rows
            table[[*rows]] = values["trainable_tokens_delta"]
        elif values:
            raise ValueError(f"it has {', '.join(values)}")
    except (LookupError, TypeError, ValueError) as error:
        raise ConceptAtlasError(
            f"The adapter in {files} cannot be applied to the table ({error}). {_MERGE}"
        ) from None


def _add_lora(
    table: np.ndarray, left: np.ndarray, right: np.ndarray, module: str, config: dict[str, Any]
) -> None:
    if (len(left), right.shape[1]) != table.shape:
        raise ValueError(f"it is for {len(left):,} rows of {right.shape[1]:,}")
    alpha = _for_module(config.get("alpha_pattern") or {}, module) or config["lora_alpha"]
    scale = alpha / (len(right) ** 0.5 if config.get("use_rslora") else len(right))
    for start in range(0, len(table), _ROWS_PER_STEP):
        rows = slice(start, start + _ROWS_PER_STEP)
        table[rows] += scale * (left[rows] @ right)


def _for_module(by_pattern: dict[str, Any], module: str) -> Any:
    module = module.removeprefix("base_model.model.")
    fitting = (key for key in by_pattern if re.fullmatch(rf"(.*\.)?({key})", module))
    return by_pattern.get(next(fitting, ""))
