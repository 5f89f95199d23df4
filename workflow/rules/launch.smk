# How a rule runs its script, and what makes it run again.

import json
import shlex
import sys
from functools import cache
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

from conceptatlas.fingerprint import LIBRARY, fingerprint

SCRIPTS = Path(str(workflow.current_basedir)).resolve().parent / "scripts"
# A cap: Snakemake lowers it to the cores that it was given.
MANY_THREADS = 16


@cache
def code_of(script):
    return fingerprint(SCRIPTS / f"{script}.py")


def task(script, settings=lambda wildcards: {}):
    """Return a rule's one tracked param: its script, the hash of its code, and its settings."""

    def describe(wildcards):
        described = {"script": script, "code": code_of(script), "settings": settings(wildcards)}
        return json.dumps(described, sort_keys=True)

    return describe


def launch(wildcards, input, output, threads):
    """Return the command that starts a script and hands it the job's files.

    Snakemake does not track a param that takes input, output or threads. So neither the place of
    the library nor the search back end, which cannot change a result, reruns anything.
    """
    job = {
        "library": str(LIBRARY),
        "wildcards": dict(wildcards.items()),
        "input": dict(input.items()),
        "output": dict(output.items()),
        "threads": threads,
        "backend": PLAN.config.search.backend,
        "size": job_size(wildcards, input, threads),
    }
    # A conda environment runs its own Python, blind to the host's packages.
    in_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
    python = "python -E -s" if in_conda else shlex.quote(sys.executable)
    launcher = shlex.quote(str(SCRIPTS / "launch.py"))
    # On standard input, because the files of many pairs would exceed the limit for an argument.
    return f"printf %s {shlex.quote(json.dumps(job))} | {python} {launcher}"
