"""The workflow on a real scheduler: ``make test ARGS="-m slurm"``."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import pytest

import one_node_slurm
import whole
from conceptatlas.pipeline.config import Plan
from conceptatlas.pipeline.scope import Scope
from conceptatlas.pipeline.sizes import job_cost
from projects import configure, run, stored_tables, write_models
from samples import clustered, words, write_vectors

pytestmark = [
    pytest.mark.slurm,
    pytest.mark.skipif(one_node_slurm.missing_programs(), reason="SLURM is not installed"),
]
COMMAND = [Path(sys.executable).with_name("conceptatlas"), "run"]
# Without slurmdbd, only squeue knows a job's state.
QUICKLY = [
    *("--slurm-status-command", "squeue", "--slurm-no-account"),
    *("--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"),
]


@pytest.fixture
def slurm(monkeypatch):
    # A socket's path is limited to about a hundred characters.
    with tempfile.TemporaryDirectory(prefix="slurm") as folder:
        for variable, value in one_node_slurm.start(Path(folder)).items():
            monkeypatch.setenv(variable, value)
        yield
        one_node_slurm.stop(Path(folder))


def submitted():
    """Return each job's fields, in the order of submission."""
    lines = run(["scontrol", "--oneliner", "show", "job"], os.curdir).splitlines()
    jobs = [dict(re.findall(r"(\w+)=(\S*)", line)) for line in lines if "JobId=" in line]
    return sorted(jobs, key=lambda job: int(job["JobId"]))


def megabytes(job):
    return float(job["MinMemoryNode"][:-1]) * {"M": 1, "G": 1024}[job["MinMemoryNode"][-1]]


def minutes(job):
    hours, whole_minutes, _ = map(int, job["TimeLimit"].split(":"))
    return 60 * hours + whole_minutes


def test_a_study_on_a_cluster(slurm, hub, tmp_path):
    project, alone = tmp_path / "a study's folder", tmp_path / "alone"
    for folder in (project, alone):
        write_models(folder)
        write_vectors(folder / "c.txt", words(8000), clustered(8000))
    hub.publish("lab/remote", project / "b")
    models = ["lab/remote", {"source": "a", "search": {"shards": 2}}]
    configure(project, models)
    command = [*COMMAND, "--dir", project, "--config", 'alignment={"k": [3, 10]}', *QUICKLY]

    output = run([*command, "--profile", "slurm-gpu"], tmp_path, env=os.environ)
    steps = int(re.findall(r"/(\d+)\]", output)[-1])
    jobs = submitted()
    assert {job["JobState"] for job in jobs} == {"COMPLETED"}
    assert not any("download" in job["Comment"] for job in jobs)
    assert len(jobs) < steps
    assert all(1 <= int(job["NumCPUs"]) <= 8 and megabytes(job) > 400 for job in jobs)
    on_gpu = [job["Comment"] for job in jobs if "gpu" in job.get("TresPerJob", "")]
    assert sorted(re.search("find_neighbours|align|$", at)[0] for at in on_gpu) == [
        "align",
        *["find_neighbours"] * 3,
    ]

    models.append("c.txt")
    configure(project, models)
    before = {path: path.stat().st_mtime_ns for path in project.glob("results/models/*/*.*")}
    with (tmp_path / "output.txt").open("w") as output:
        workflow = subprocess.Popen([*command, "--profile", "slurm"], stdout=output, stderr=output)
        log = project / "results/logs/find_neighbours/c.log"
        while not log.exists() and workflow.poll() is None:
            time.sleep(0.02)
        run(["scancel", "--state", "RUNNING", "--partition", "main"], tmp_path)
        assert workflow.wait() == 0, (tmp_path / "output.txt").read_text()
    later = submitted()[len(jobs) :]
    cancelled, retried = (job for job in later if "find_neighbours" in job["Comment"])
    assert (cancelled["JobState"], retried["JobState"]) == ("CANCELLED", "COMPLETED")
    assert megabytes(retried) == 2 * megabytes(cancelled)
    assert minutes(retried) == 2 * minutes(cancelled)
    assert not any("gpu" in job.get("TresPerJob", "") for job in later)
    # A group's request follows the table too, whose size was unknown when the run began.
    (group,) = (job for job in later if "build_hierarchy" in job["Comment"])
    job = Scope(Plan({"models": ["lab/c"], "hierarchy": {"k": [20, 6]}}), {"model": "c"})
    neighbours = ["results/models/c/work/neighbours.npz"]
    steps = {"weigh_graph": 8, "build_hierarchy": 8}

    def request(folder):
        with chdir(folder):
            return max(
                job_cost(step, job, neighbours, threads).memory() for step, threads in steps.items()
            )

    known, unknown = request(project), request(alone)
    assert megabytes(group) == known > unknown
    assert before == {path: path.stat().st_mtime_ns for path in before}

    configure(alone, ["lab/remote", "a", "c.txt"])
    run(COMMAND, alone)
    assert stored_tables(project) == stored_tables(alone)


def test_every_stage_gives_on_a_cluster_what_it_gives_alone(slurm, tmp_path):
    project, alone = tmp_path / "cluster", tmp_path / "alone"
    for folder in (project, alone):
        whole.write_sources(folder)
        whole.set_up(folder)
    run([*COMMAND, "--profile", "slurm", *QUICKLY], project, env=os.environ)
    assert {job["JobState"] for job in submitted()} == {"COMPLETED"}
    run(COMMAND, alone)
    assert stored_tables(project) == stored_tables(alone)
