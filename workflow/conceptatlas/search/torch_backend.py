"""Candidates from torch's matrix product, on the CPU or a CUDA device."""

from functools import partial

import numpy as np
import torch

from conceptatlas.core.parallel import blocks
from conceptatlas.search.table_blocks import Candidates, in_blocks

_MOST_SCORES = {"cpu": 2**24, "cuda": 2**28}
# So that a smaller block of the table also needs less room for its queries and scores.
_MOST_QUERIES = 4096


def gpu_count() -> int:
    return torch.cuda.device_count() if torch.cuda.is_available() else 0


def propose(
    unit: np.ndarray, queries: slice, count: int, threads: int, *, gpu: int | None
) -> Candidates:
    """Return the ``count`` most similar rows for each query row, and their similarities."""
    # The caller may have switched to TF32 or bfloat16, which are too coarse to screen with.
    matmul = torch.backends.mkldnn.matmul if gpu is None else torch.backends.cuda.matmul
    precision_before, threads_before = matmul.fp32_precision, torch.get_num_threads()
    matmul.fp32_precision = "ieee"
    torch.set_num_threads(threads)
    try:
        return in_blocks(partial(search_block, gpu=gpu), unit, unit[queries], count)
    finally:
        matmul.fp32_precision = precision_before
        torch.set_num_threads(threads_before)


def search_block(block: np.ndarray, queries: np.ndarray, count: int, gpu: int | None) -> Candidates:
    device = torch.device("cpu") if gpu is None else torch.device("cuda", gpu)
    indices = np.empty((len(queries), count), np.int32)
    scores = np.empty((len(queries), count), np.float32)
    step = max(1, min(_MOST_QUERIES, _MOST_SCORES[device.type] // len(block)))
    with torch.inference_mode(), torch.autocast(device.type, enabled=False):
        table = torch.from_numpy(block).to(device)
        for rows in blocks(len(queries), step):
            asked = torch.from_numpy(queries[rows]).to(device)
            best = torch.topk(asked @ table.T, count, sorted=False)
            scores[rows], indices[rows] = best.values.cpu().numpy(), best.indices.cpu().numpy()
    return indices, scores
