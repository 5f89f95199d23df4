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
PARTS = ("command", "copies", "config")
COPIES = """
import sys, time, numpy, conceptatlas
rows = numpy.random.default_rng(0).normal(size=(20_000, 128))
conceptatlas.find_hierarchy(rows[:1000])
rows[: int(sys.argv[1])] = rows[0]
start = time.perf_counter()
conceptatlas.find_hierarchy(rows)
print(time.perf_counter() - start)
"""


def python(checkout: Path, *arguments: object) -> tuple[float, str]:
    start, path = time.perf_counter(), {"PYTHONPATH": str(checkout / "workflow")}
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
    if "command" in parts:
        for name in ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"):
            hf_hub_download("albert/albert-base-v2", name, local_dir=scratch / "albert")
        asked = "communities", "--model", scratch / "albert"
        turns = [
            [run(side, tempfile.mkdtemp(dir=scratch), *asked) for side in sides] for _ in range(4)
        ]
        report("communities of a local ALBERT", *map(median, zip(*turns[1:], strict=True)))
    for copies in (0, 10_000) if "copies" in parts else ():
        seconds = (float(python(side, "-c", COPIES, copies)[1]) for side in sides)
        report(f"20,000 rows, {copies:,} of them identical", *seconds)
    if "config" in parts:
        folders = scratch / "before", scratch / "now"
        for folder in folders:
            folder.mkdir()
            shutil.copy(earlier / "config.yaml", folder)
        report("the earlier config", *map(run, sides, folders))
        idle = [[*map(run, sides, folders)] for _ in range(3)]
        report("nothing to do", *map(median, zip(*idle, strict=True)))
        before, now = (
            next(own for own in job_costs(folder) if own[:2] == ("measure_stability", "gpt2"))
            for folder in folders
        )
        report("GPT-2's stability", before.seconds, now.seconds)
        report("its memory", before.mem_mb, now.mem_mb, "MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", type=Path, help="a checkout of the earlier release")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="parts to run")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        main(options.earlier, options.only, options.keep or Path(directory))
