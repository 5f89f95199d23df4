"""Candidates from a flat FAISS index, on the CPU or a GPU."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import faiss
import numpy as np

from conceptatlas.core.parallel import blocks
from conceptatlas.search.table_blocks import Candidates, in_blocks

_QUERIES_PER_CALL = 8192


def gpu_count() -> int:
    return faiss.get_num_gpus() if hasattr(faiss, "StandardGpuResources") else 0


def propose(
    unit: np.ndarray, queries: slice, count: int, threads: int, *, gpu: int | None
) -> Candidates:
    """Return the ``count`` most similar rows for each query row, and their similarities."""
    with faiss_threads(threads):
        return in_blocks(partial(search_block, gpu=gpu), unit, unit[queries], count)


def search_block(block: np.ndarray, queries: np.ndarray, count: int, gpu: int | None) -> Candidates:
    index: faiss.Index = faiss.IndexFlatIP(block.shape[1])
    if gpu is not None:
        # The index only borrows the resources, so they need a name that outlives the search.
        resources = faiss.StandardGpuResources()
        index = faiss.index_cpu_to_gpu(resources, gpu, index)
    index.add(block)
    indices = np.empty((len(queries), count), np.int32)
    scores = np.empty((len(queries), count), np.float32)
    for rows in blocks(len(queries), _QUERIES_PER_CALL):
        scores[rows], indices[rows] = index.search(queries[rows], count)
    return indices, scores


@contextmanager
def faiss_threads(threads: int) -> Iterator[None]:
    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(threads)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(before)
