"""Candidates from torch's matrix product, on the CPU or the current CUDA device."""

import numpy as np
import torch

from conceptatlas.parallel import blocks

_SCORES_PER_BLOCK = {"cpu": 2**24, "cuda": 2**28}


def has_gpu() -> bool:
    return torch.cuda.is_available()


def propose(
    unit: np.ndarray, count: int, threads: int, *, on_gpu: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return the ``count`` most similar rows for each row, and their similarities."""
    device = "cuda" if on_gpu else "cpu"
    indices = np.empty((len(unit), count), np.int32)
    scores = np.empty((len(unit), count), np.float32)
    # The caller may have switched to TF32 or bfloat16, which are too coarse to screen with.
    matmul = torch.backends.cuda.matmul if on_gpu else torch.backends.mkldnn.matmul
    precision_before, threads_before = matmul.fp32_precision, torch.get_num_threads()
    matmul.fp32_precision = "ieee"
    torch.set_num_threads(threads)
    try:
        with torch.inference_mode(), torch.autocast(device, enabled=False):
            table = torch.from_numpy(unit).to(device)
            for rows in blocks(len(unit), max(1, _SCORES_PER_BLOCK[device] // len(unit))):
                best = torch.topk(table[rows] @ table.T, count, sorted=False)
                scores[rows], indices[rows] = best.values.cpu().numpy(), best.indices.cpu().numpy()
    finally:
        matmul.fp32_precision = precision_before
        torch.set_num_threads(threads_before)
    return indices, scores
