"""The approximate search beside the exact one: time and recall."""

import argparse
import time

import numpy as np

from conceptatlas import load_embeddings
from conceptatlas.core.parallel import thread_count
from conceptatlas.search.approximate import approximate_neighbours
from conceptatlas.search.exact import nearest_neighbours
from conceptatlas.search.ranking import unit_rows

COUNT, TIMED_ROWS = 99, 8192


def clusters(rows: int) -> np.ndarray:
    random = np.random.default_rng(0)
    centres = random.standard_normal((rows // 200, 128), np.float32)
    noise = random.standard_normal((rows, 128), np.float32)
    return centres[random.integers(len(centres), size=rows)] + noise


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", nargs="?", default="FacebookAI/xlm-roberta-base")
    parser.add_argument("--synthetic", type=int, metavar="ROWS", help="128 columns of clusters")
    parser.add_argument("--probes", type=int, nargs="+", default=[64, 256])
    options = parser.parse_args()
    model = load_embeddings(clusters(options.synthetic) if options.synthetic else options.source)
    threads = thread_count(None)
    unit = unit_rows(model.vectors, model.kept_ids)
    nearest_neighbours(unit[:1000], COUNT)  # compiles
    start = time.perf_counter()
    nearest_neighbours(unit, COUNT, rows=slice(0, min(len(unit), TIMED_ROWS)), threads=threads)
    whole = (time.perf_counter() - start) * len(unit) / (2 * TIMED_ROWS)  # symmetry halves it
    print(f"{unit.shape}: the exact search would take about {whole:.0f} s")
    for probes in options.probes:
        start = time.perf_counter()
        record = approximate_neighbours(unit, COUNT, probes, threads=threads)[1]
        print(f"{time.perf_counter() - start:.0f} s: {record}", flush=True)
