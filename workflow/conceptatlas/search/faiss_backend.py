"""Candidates from a flat FAISS index, on the CPU or the first GPU."""

import faiss
import numpy as np

from conceptatlas.parallel import blocks

_QUERIES_PER_CALL = 8192


def has_gpu() -> bool:
    return hasattr(faiss, "StandardGpuResources") and faiss.get_num_gpus() > 0


def propose(
    unit: np.ndarray, count: int, threads: int, *, on_gpu: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return the ``count`` most similar rows for each row, and their similarities."""
    index: faiss.Index = faiss.IndexFlatIP(unit.shape[1])
    if on_gpu:
        # The index only borrows the resources, so they need a name that outlives the search.
        resources = faiss.StandardGpuResources()
        index = faiss.index_cpu_to_gpu(resources, 0, index)
    index.add(unit)
    indices = np.empty((len(unit), count), np.int32)
    scores = np.empty((len(unit), count), np.float32)
    threads_before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(threads)
    try:
        for rows in blocks(len(unit), _QUERIES_PER_CALL):
            scores[rows], indices[rows] = index.search(unit[rows], count)
    finally:
        faiss.omp_set_num_threads(threads_before)
    return indices, scores
