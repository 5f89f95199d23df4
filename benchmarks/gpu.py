"""Time the GPU back ends beside FAISS's own flat index, and check that they find the same.

`make gpu-check` runs the GPU tests and then this. With --cpu, it runs their CPU builds.
"""

import argparse
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import faiss
import numpy as np

from conceptatlas import ConceptAtlasError, load_embeddings
from conceptatlas.core.parallel import thread_count
from conceptatlas.search.backends import choose_backend
from conceptatlas.search.exact import nearest_neighbours
from conceptatlas.search.ranking import unit_rows
from conceptatlas.search.settings import BackendName

MODELS = ("google-bert/bert-base-uncased", "FacebookAI/xlm-roberta-base")
COUNT, WARM_UP_ROWS, CHECKED_ROWS = 99, 4096, slice(0, 2048)


def plain_faiss(unit: np.ndarray, on_gpu: bool) -> np.ndarray:
    index: faiss.Index = faiss.IndexFlatIP(unit.shape[1])
    if on_gpu:
        resources = faiss.StandardGpuResources()
        index = faiss.index_cpu_to_gpu(resources, 0, index)
    index.add(unit)
    return index.search(unit, COUNT + 1)[1][:, 1:]


def timed(search: Callable[[np.ndarray], Any], unit: np.ndarray) -> tuple[Any, float]:
    search(unit[:WARM_UP_ROWS])
    start = time.perf_counter()
    return search(unit), time.perf_counter() - start


def main(sources: list[str], on_gpu: bool) -> bool:
    names: tuple[BackendName, ...] = (
        ("faiss_gpu", "torch_cuda") if on_gpu else ("faiss_cpu", "torch_cpu")
    )
    backends, threads = {name: choose_backend(name) for name in names}, thread_count(None)
    all_agree = True
    print("| table | search | seconds | FAISS alone | same as the CPU's |\n|---|---|---|---|---|")
    for source in sources:
        model = load_embeddings(source)
        unit = unit_rows(model.vectors, model.kept_ids)
        expected = nearest_neighbours(unit, COUNT, rows=CHECKED_ROWS, threads=threads)
        peer = timed(partial(plain_faiss, on_gpu=on_gpu), unit)[1]
        for name, backend in backends.items():
            search = partial(nearest_neighbours, count=COUNT, backend=backend, threads=threads)
            found, seconds = timed(search, unit)
            agrees = np.array_equal(found.indices[CHECKED_ROWS], expected.indices)
            all_agree &= agrees
            print(f"| {source} | {name} | {seconds:.1f} | {peer:.1f} | {agrees} |", flush=True)
    return all_agree


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--cpu", action="store_true")
    options = parser.parse_args()
    try:
        sys.exit(not main(options.models, not options.cpu))
    except ConceptAtlasError as error:
        sys.exit(str(error))
