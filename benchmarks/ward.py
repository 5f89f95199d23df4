"""Time Ward linkage beside scipy's, check that the partitions agree, and measure memory.

Give the layer-N.npy files of a study, whose rows are joined. Without any, the rows are synthetic.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward

from conceptatlas.core.parallel import thread_count
from conceptatlas.layers.ward import ward_linkage

CONCEPTS, WIDTH = 1000, 768


def rows_from(files: list[Path], count: int) -> np.ndarray:
    if not files:
        random = np.random.default_rng(0)
        rows = random.standard_normal((count, WIDTH), np.float32)
        rows += random.standard_normal((CONCEPTS, WIDTH), np.float32)[np.arange(count) % CONCEPTS]
        return rows
    rows = np.concatenate([np.load(file)[:count] for file in files])[:count].copy()
    if len(rows) < count:
        raise SystemExit(f"The files have {len(rows):,} rows, and not {count:,}.")
    return rows


def measure(files: list[Path], count: int, is_ours: bool) -> tuple[np.ndarray, float, float]:
    rows, threads = rows_from(files, count), thread_count(None)
    ward_linkage(rows[:100])  # compiles
    start = time.perf_counter()
    linkage = ward_linkage(rows, threads=threads) if is_ours else ward(rows)
    seconds = time.perf_counter() - start
    return linkage, seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def main(files: list[Path], compared: int, large: int) -> None:
    print("| rows | method | seconds | peak GiB |\n|---|---|---|---|")
    cuts = []
    for count, is_ours in ((compared, True), (compared, False), (large, True)):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            linkage, seconds, peak = fresh.submit(measure, files, count, is_ours).result()
        cuts.append(fcluster(linkage, CONCEPTS, "maxclust"))
        method = "conceptatlas" if is_ours else "scipy"
        print(f"| {count:,} | {method} | {seconds:.1f} | {peak:.2f} |", flush=True)
    cells = len(set(zip(cuts[0], cuts[1], strict=True)))
    print(f"The same partition: {cells == len(set(cuts[0])) == len(set(cuts[1]))}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--compared", type=int, default=20_000)
    parser.add_argument("--large", type=int, default=100_000)
    options = parser.parse_args()
    main(options.files, options.compared, options.large)
