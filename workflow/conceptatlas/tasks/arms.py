"""What each arm puts into a model's table."""

import hashlib

import numpy as np
import torch

from conceptatlas.editing.apply import check_table
from conceptatlas.editing.methods.midpoint import merged_table
from conceptatlas.editing.patches import Patch
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.lm.model import Model
from conceptatlas.tasks.terms import RANDOM_GROUPS


def merging_patch(network: Model, model: ClusteredEmbeddings, arm: str, k: int, seed: int) -> Patch:
    check_table(network, model.embeddings.vectors, model.partitions.token_ids)
    return merged_table(model, k, seed if arm == RANDOM_GROUPS else None)


def distinct_rows(table: torch.Tensor) -> int:
    rows: np.ndarray = table.detach().cpu().numpy()
    return len({hashlib.sha256(row.tobytes()).digest() for row in rows})
