"""Putting a patch into a loaded model."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import torch

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.editing.patches import Patch, Patches
from conceptatlas.lm.model import Model


def check_fit(model: Model, patches: Patches) -> None:
    _require_fit(model, patches.fit)


def fitting_patch(model: Model, table: pa.Table, arm: str, seed: int) -> Patch:
    check_fit(model, Patches(table))
    return Patches(table).of(arm, seed)


def check_table(model: Model, vectors: np.ndarray, ids: np.ndarray) -> None:
    def has_same_rows(table: np.ndarray) -> bool:
        return ids[-1] < len(table) and np.array_equal(table[ids], vectors[ids])

    _require_fit(model, has_same_rows)


def _require_fit(model: Model, fits: Callable[[np.ndarray], bool]) -> None:
    if not fits(model.table.detach().float().cpu().numpy()):
        raise ConceptAtlasError(
            f"The input table of {model.config.name_or_path} is not the one that the edit was "
            "made from. Remove the model's 'tensor' setting, or run again with --forceall."
        )


def write_rows(weight: torch.Tensor, patch: Patch) -> None:
    with torch.no_grad():
        weight[patch.token_ids] = torch.from_numpy(patch.rows).to(weight)


@contextmanager
def patched(weights: list[torch.Tensor], patch: Patch) -> Iterator[None]:
    """Hold the patch's rows in each of ``weights``, and then put the old ones back."""
    before = [weight.detach()[patch.token_ids].float().cpu().numpy() for weight in weights]
    try:
        for weight in weights:
            write_rows(weight, patch)
        yield
    finally:
        for weight, rows in zip(weights, before, strict=True):
            write_rows(weight, Patch(patch.token_ids, rows))
