"""What the jobs of the project in this folder used, beside what they ask a cluster for."""

import json
import sys
from pathlib import Path

import yaml

from conceptatlas.core.parallel import thread_count
from conceptatlas.pipeline.config import Plan
from conceptatlas.pipeline.scope import Scope
from conceptatlas.pipeline.sizes import job_cost
from conceptatlas.pipeline.stamps import STAMPS
from measured_runs import job_costs

if __name__ == "__main__":
    plan, tightest = Plan(yaml.safe_load(Path("config.yaml").read_bytes())), 0.0
    print("| job | MB used | MB asked | seconds used | seconds asked |\n" + "|---" * 5 + "|")
    for used in job_costs(Path()):
        name = f"{used.rule}/{used.name}".rstrip("/")
        stamp = json.loads((STAMPS / f"{name}.json").read_bytes())
        job = Scope(plan, stamp["wildcards"])
        asked = job_cost(used.rule, job, stamp["inputs"], thread_count(None))
        cells = (used.mem_mb, asked.memory(), used.seconds, 60 * asked.minutes())
        print(f"| {name} |", " | ".join(f"{cell:,.0f}" for cell in cells), "|")
        tightest = max(tightest, used.mem_mb / asked.memory())
    print(f"The tightest job used {tightest:.0%} of its memory.")
    sys.exit(tightest > 1)
