"""Time this checkout beside that of an earlier release. The two take turns, on the same cores."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from huggingface_hub import hf_hub_download

from measured_runs import job_costs

OURS = Path(__file__).resolve().parents[1]
PARTS = ("command", "hierarchy", "edit", "first")
HIERARCHY = """
import sys, time, conceptatlas
model = conceptatlas.load_embeddings(sys.argv[1])
conceptatlas.find_hierarchy(model.vectors[:1000])
start = time.perf_counter()
conceptatlas.find_hierarchy(model)
print(time.perf_counter() - start)
"""
EDIT = """
import time, conceptatlas
from conceptatlas.datasets.benchmarks import scrambled
from conceptatlas.datasets.shipped import shipped_rows
countries = sorted((row["term"] for row in shipped_rows("terms/countries")), key=scrambled)
terms = sorted({*countries[:49], "Iraq"})
conceptatlas.audit("openai-community/gpt2", terms=terms[:2])
start = time.perf_counter()
conceptatlas.edit("openai-community/gpt2", terms=terms)
print(time.perf_counter() - start)
"""


def python(checkout: Path, *arguments: object) -> tuple[float, str]:
    start, places = time.perf_counter(), [str(checkout / "workflow"), os.getenv("PYTHONPATH", "")]
    path = {"PYTHONPATH": os.pathsep.join(filter(None, places))}
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | path, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr[-3000:])
    return time.perf_counter() - start, done.stdout


def run(checkout: Path, folder: object, *arguments: object) -> float:
    return python(checkout, "-m", "conceptatlas", "run", *arguments, "--dir", folder)[0]


def report(work: str, before: float, now: float, unit: str = "s") -> None:
    print(f"| {work} | {before:.1f} {unit} | {now:.1f} {unit} | {before / now:.2f} |", flush=True)


def main(earlier: Path, parts: list[str], scratch: Path) -> None:
    sides = earlier.resolve(), OURS
    albert = scratch / "albert"
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"):
        hf_hub_download("albert/albert-base-v2", name, local_dir=albert)
    if "command" in parts:
        asked = "communities", "--model", albert
        turns = [
            [run(side, tempfile.mkdtemp(dir=scratch), *asked) for side in sides] for _ in range(6)
        ]
        # The first turn compiles the kernels.
        report("communities of a local ALBERT", *map(median, zip(*turns[1:], strict=True)))
    if "hierarchy" in parts:
        turns = [
            [float(python(side, "-c", HIERARCHY, albert)[1]) for side in sides] for _ in range(5)
        ]
        report("find_hierarchy of ALBERT", *map(median, zip(*turns, strict=True)))
    if "edit" in parts:
        report("an edit of GPT-2", *(float(python(side, "-c", EDIT)[1]) for side in sides))
    if "first" in parts:
        folders = scratch / "before", scratch / "now"
        for side, folder in zip(sides, folders, strict=True):
            folder.mkdir()
            shutil.copy(side / "config.yaml", folder)
        report("the first run, each with its own config", *map(run, sides, folders))
        report("its jobs", *(len(job_costs(folder)) for folder in folders), "jobs")
        idle = [[*map(run, sides, folders)] for _ in range(3)]
        report("nothing to do", *map(median, zip(*idle, strict=True)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", type=Path, help="a checkout of the earlier release")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="parts to run")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        main(options.earlier, options.only, options.keep or Path(directory))
