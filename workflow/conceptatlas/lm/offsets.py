"""Offsets on some rows of the input table, whose gradient costs nothing for all the other rows."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers.pytorch_utils import Conv1D

from conceptatlas.lm.device import DEVICE, half_type, mixed_precision
from conceptatlas.lm.model import Model


@contextmanager
def row_offsets(model: Model, token_ids: Iterable[int]) -> Iterator[torch.Tensor]:
    """Yield zeros, a row per token, which the model adds to its own rows as it reads them."""
    table = model.table
    ids = torch.tensor([*token_ids], device=table.device)
    offsets = torch.zeros(len(ids), table.shape[1], device=table.device, requires_grad=True)
    place = torch.full((len(table),), len(ids), device=table.device)
    place[ids] = torch.arange(len(ids), device=table.device)
    with torch.no_grad():  # Gemma and BART scale a row as they read it
        scale = model.network.get_input_embeddings()(ids).float().norm() / table[ids].float().norm()

    def add(_: Any, arguments: tuple[torch.Tensor, ...], rows: torch.Tensor) -> torch.Tensor:
        with_zeros = torch.nn.functional.pad(offsets, (0, 0, 0, 1))
        added = torch.nn.functional.embedding(place[arguments[0]], with_zeros)
        return rows + (scale * added).to(rows.dtype)

    with ExitStack() as hooks, torch.enable_grad():
        for module in model.network.modules():
            if isinstance(module, torch.nn.Embedding) and module.weight is table:
                hooks.enter_context(module.register_forward_hook(add))
        yield offsets


@contextmanager
def frozen(model: Model, use_mixed_precision: bool) -> Iterator[None]:
    """Freeze all weights of the model.

    With mixed precision on hardware that computes in bfloat16, the layers' weights are also
    converted to it until the context ends, so that this is not repeated at every step.
    """
    spared = (model.table, getattr(model.network.get_output_embeddings(), "weight", None))
    layers = (
        module for module in model.network.modules() if isinstance(module, torch.nn.Linear | Conv1D)
    )
    weights = [
        layer.weight for layer in layers if all(layer.weight is not other for other in spared)
    ]
    is_native = (
        use_mixed_precision and half_type() == torch.bfloat16 and model.table.device.type == DEVICE
    )
    exact = [(weight, weight.data) for weight in weights if is_native]
    model.network.requires_grad_(False)
    try:
        for weight, values in exact:
            weight.data = values.bfloat16()
        # The fused attention has a slow backward pass for short sentences.
        with mixed_precision(is_native), sdpa_kernel(SDPBackend.MATH):
            yield
    finally:
        for weight, values in exact:
            weight.data = values
