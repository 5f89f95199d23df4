"""Run the workflow in a folder, and read what each job cost from its log."""

import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import yaml

_LOG = re.compile(r" is done in ([\d.]+) s, with at most (\d+) MB")


class JobCost(NamedTuple):
    rule: str
    name: str
    seconds: float
    mem_mb: float


def run_workflow(folder: Path, config: dict, *targets: str) -> tuple[float, float]:
    """Return the seconds, and the peak GiB of all processes together."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "conceptatlas", "run", *targets]
    start, peak = time.perf_counter(), 0
    with (folder / "output.txt").open("w") as output:
        process = psutil.Popen(command, cwd=folder, stdout=output, stderr=subprocess.STDOUT)
        while process.poll() is None:
            with suppress(psutil.Error):
                tree = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in tree))
            time.sleep(0.2)
    if process.returncode:
        sys.exit((folder / "output.txt").read_text()[-3000:])
    return time.perf_counter() - start, peak / 2**30


def job_costs(folder: Path) -> list[JobCost]:
    logs, costs = folder / "results" / "logs", []
    for log in sorted(logs.rglob("*.log")):
        if found := _LOG.search(log.read_text()):
            rule, _, name = log.relative_to(logs).with_suffix("").as_posix().partition("/")
            costs.append(JobCost(rule, name, *map(float, found.groups())))
    return costs
