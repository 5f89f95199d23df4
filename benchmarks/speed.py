"""Time conceptatlas beside its peers on this machine, and print the tables of docs/performance.md.

The sides take turns, each in a fresh process on the same cores. Times are medians.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean, median
from typing import Any

HERE = Path(__file__).parent
ALBERT, BERT = "albert/albert-base-v2", "google-bert/bert-base-uncased"
PARTS = ("search", "hierarchy", "first_level", "command", "compile", "recipe")
SAVE_KEPT_ROWS = (
    "import sys, numpy, conceptatlas; model = conceptatlas.load_embeddings(sys.argv[1]); "
    "numpy.save(sys.argv[2], model.vectors[model.kept_ids])"
)

Figures = dict[str, Any]


def measure(*arguments: object, **environment: str) -> Figures:
    """Run Python, and return its wall time, its peak memory and any figures that it prints."""
    with tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            env=os.environ | environment,
        )
        assert process.stdout
        printed = process.stdout.read().splitlines()
        _, status, usage = os.wait4(process.pid, 0)
        figures = {"seconds": time.perf_counter() - start, "gib": usage.ru_maxrss / 2**20}
        if status:
            errors.seek(0)
            sys.exit(errors.read())
    return figures | (json.loads(printed[-1]) if printed else {})


def summary(runs: list[Figures]) -> str:
    times = [run["seconds"] for run in runs]
    spread = f" ({min(times):.1f}-{max(times):.1f})" if len(runs) > 1 else ""
    return f"{median(times):.1f} s{spread}, {max(run['gib'] for run in runs):.2f} GiB"


def report(work: str, turns: list[tuple[Figures, Figures]]) -> None:
    ours, peer = map(list, zip(*turns, strict=True))
    factor = median(run["seconds"] for run in peer) / median(run["seconds"] for run in ours)
    print(f"| {work} | {summary(peer)} | {summary(ours)} | {factor:.1f}x |", flush=True)


def main(parts: list[str], repeats: int, scratch: Path) -> None:
    def case(name: str, model: str = ALBERT, **environment: str) -> Figures:
        matrix = scratch / f"{Path(model).name}.npy"
        if not matrix.exists():
            measure("-c", SAVE_KEPT_ROWS, model, matrix)
        return measure(HERE / "cases.py", name, matrix, **environment)

    def command(folder: str, **environment: str) -> Figures:
        run = ["-m", "conceptatlas", "run", "communities", "--model", folder]
        project = Path(tempfile.mkdtemp(dir=scratch))
        return measure(*run, "--dir", project, **environment)

    case("our_hierarchy")  # fills the cache of compiled kernels
    print("| work | peer | ours | faster by |\n|---|---|---|---|")
    for model in (ALBERT, BERT) if "search" in parts else ():
        turns = [(case("our_search", model), case("faiss_search", model)) for _ in range(repeats)]
        report(f"100 neighbours, {model}, against IndexFlatIP", turns)
        message = "  {differ} of {of:,} neighbours differ, each within {gap:.1e} of a tie"
        print(message.format(**case("agreement", model)))
    if "hierarchy" in parts:
        turns = [(case("our_hierarchy"), case("faiss_igraph")) for _ in range(repeats)]
        report("hierarchy, against FAISS and igraph", turns)
    if "recipe" in parts:  # minutes long, so it runs once
        report(
            "hierarchy, against umap-learn and networkx",
            [(case("our_hierarchy"), case("umap_networkx"))],
        )
    if {"command", "compile"} & set(parts):
        from huggingface_hub import snapshot_download

        folder = snapshot_download(
            ALBERT, local_dir=scratch / "albert", allow_patterns=["*.json", "*.safetensors"]
        )
    if "command" in parts:
        script = (HERE / "peers.py", folder, scratch / "labels.npy")
        turns = [(command(folder), measure(*script)) for _ in range(repeats)]
        report("the communities command, against one FAISS and igraph script", turns)
    if "compile" in parts:
        cache = {"NUMBA_CACHE_DIR": str(scratch / "numba")}
        first, second = (command(folder, **cache)["seconds"] for _ in range(2))
        print(f"The first run compiles for {first - second:.1f} s ({first:.1f} s in all).")
    if "first_level" in parts:
        for name, values in case("first_level").items():
            if name.endswith("modularity"):
                print(f"{name}: mean {mean(values):.4f}, {min(values):.4f}-{max(values):.4f}")
            elif isinstance(values, list):
                print(f"{name}: {median(values):.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="parts to run")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        main(options.only, options.repeats, Path(directory))
