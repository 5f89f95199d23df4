"""All that the workflow needs of Snakemake and that has no public hook.

tests/workflow/test_internals.py names each use, so that a new release of Snakemake fails there.
"""

import asyncio
import fcntl
import json
import os
import re
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial, wraps
from inspect import signature
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any

from snakemake.benchmark import benchmarked
from snakemake.exceptions import WorkflowError
from snakemake.io import _IOFile
from snakemake.logging import logger
from snakemake.scheduling.job_scheduler import JobScheduler
from snakemake.workflow import DAG

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.files import remove_scratch
from conceptatlas.io.ownership import is_empty, refuse_to_lose
from conceptatlas.pipeline import upgrade
from conceptatlas.pipeline.fork_servers import ForkServers
from conceptatlas.pipeline.receipts import (
    ASIDE,
    LOGS,
    ONLY_CHECKED,
    Checksums,
    PlannedJob,
    checksums,
    is_result,
    read_json,
    remove_leftovers,
)
from conceptatlas.pipeline.steps import DEFAULT_TARGETS

_SECONDS_TO_DECIDE = 20


class Engine:
    """What the command line asked for, and the jobs that it comes to."""

    def __init__(self, workflow: Any) -> None:
        self._workflow, self.folder = workflow, Path(__file__).resolve().parent
        self.config_files: list[str] = list(workflow.configfiles)
        self.overrides: dict[str, Any] = workflow.config_settings.overwrite_config
        self.typed_overrides: dict[str, Any] = workflow.config_settings.config
        deployment = workflow.deployment_settings.deployment_method
        self.uses_conda = any(method.name == "CONDA" for method in deployment)
        self._forks = None if deployment else ForkServers(self.folder / "scripts" / "forks.py")
        self.jobs: list[PlannedJob] = []
        self.due: list[PlannedJob] = []

    def overrides_key(self, section: str, key: str) -> bool:
        return isinstance(given := self.overrides.get(section), dict) and key in given

    @property
    def targets(self) -> set[str]:
        asked = {*self._workflow.dag_settings.targets}
        return asked | {*DEFAULT_TARGETS} if "all" in asked or not asked else asked

    def is_target(self, rule: str) -> bool:
        return rule in self._workflow.dag_settings.targets

    def make_default(self, target: str) -> None:
        """Snakemake forgets a default target that an included file sets."""
        self._workflow.default_target = target

    def name_logs(self) -> None:
        """Give each rule a log and a benchmark, by its name and the wildcards of its output."""
        for rule in (rule for rule in self._workflow.rules if rule.shellcmd):
            wildcards = re.findall(r"\{(\w+)[,}]", rule.output[0]) if rule.output else ["template"]
            name = "/".join([rule.name, *(f"{{{wildcard}}}" for wildcard in wildcards)])
            name = name.replace("/{shard}", "{shard}")
            rule.log_modifier = rule.benchmark_modifier = self._workflow.modifier.path_modifier
            rule.set_log(f"{LOGS}/{name}.log")
            rule.benchmark = f"results/benchmarks/{name}.tsv"

    def fork_jobs(self) -> None:
        """Let the jobs that this process starts skip their imports. A cluster's run the shell."""
        if self._forks and self._workflow.is_main_process:
            for rule in (rule for rule in self._workflow.rules if rule.shellcmd):
                rule.run_func = _forked(rule.run_func, self._forks)

    def calm_scheduler(self) -> None:
        """Keep one wake-up pending. Each finished job would start an endless chain of its own.

        Those cost a sixth of a core after fifty jobs, and the last holds the exit up for a second.
        """
        pending = threading.Lock()

        def wake_later(scheduler: Any, delay: float) -> None:
            def wake() -> None:
                pending.release()
                scheduler._open_jobs.release()

            if pending.acquire(blocking=False):
                timer = threading.Timer(delay, wake)
                timer.daemon = True
                timer.start()

        JobScheduler._schedule_reevalutation = wake_later

    def follow_receipts(self, work: Callable[[PlannedJob], float]) -> None:
        """Let receipts decide what runs, in place of dates and of the records in .snakemake/."""
        decide = DAG.update_needrun

        async def never(*_: Any) -> bool:
            return False

        async def decide_by_receipts(dag: Any, **options: Any) -> None:
            DAG.update_needrun, workflow = decide, self._workflow  # the first decision is the one
            workflow.dag_settings.rerun_triggers = frozenset()
            jobs = {node: _job_of(node) for level in dag.toposorted() for node in level if node.log}
            is_real = workflow.executor_plugin is not None and not workflow.dryrun
            is_alone = is_real and self._is_alone()
            unproven = self._force_outdated(dag, jobs, is_real)
            await decide(dag, **options)
            self.jobs = list(jobs.values())
            self.due = [job for node, job in jobs.items() if dag.needrun(node)]
            if workflow.executor_plugin is not None and not workflow.touch:
                _refuse_to_lose_files(self.due)
            if unproven:
                await _give_notice(unproven, waits=is_real and sys.stderr.isatty())
            for job in self.due if is_real else ():
                job.list_saved_files()
            if is_alone:
                self._set_aside(dag, jobs)
                targets = {node.rule.name for node in dag.jobs}
                remove_leftovers(
                    targets | {*DEFAULT_TARGETS} if "all" in targets else targets,
                    self.jobs,
                    self.due,
                )
            if is_real:
                counts = f"{len(self.due)} of {len(self.jobs)} jobs need to run."
                logger.info(counts, extra={"run": (self.jobs, self.due, work)})

        _IOFile.is_newer = DAG.check_output_mtime = never
        if self._workflow.is_main_process:
            DAG.update_needrun = decide_by_receipts

    def _force_outdated(self, dag: Any, jobs: dict[Any, PlannedJob], is_real: bool) -> int:
        """Return how many of the jobs that must run have results, but no receipt."""
        promised: Checksums = {}
        made_by_jobs, unproven = {path for job in jobs.values() for path in job.outputs}, 0
        for node, job in jobs.items():
            receipt, present = read_json(job.receipt), [*filter(os.path.exists, node.output)]
            if not (receipt or present):
                continue
            reason = job.outdated(receipt, promised) if receipt else "it has no receipt"
            if is_real and self._workflow.touch:
                is_kept = not any(map(is_result, {*node.output} - {*present}))
            else:
                records = [*map(self._workflow.persistence.metadata, [] if receipt else present)]
                is_kept = upgrade.is_proven(job, records, made_by_jobs)
            if reason and is_kept and is_real:
                job.write_receipt(checksums(job.inputs))
            elif reason and not is_kept:
                logger.info(f"{job.name} is out of date: {reason}.")
                dag.forcefiles.update(job.outputs)
                unproven += not receipt and job.step.target != "report"  # which is quick
            promised |= (read_json(job.receipt) if is_kept else receipt).get("written", {})
        return unproven

    def _set_aside(self, dag: Any, jobs: dict[Any, PlannedJob]) -> None:
        """Snakemake deletes a job's results as it starts, before its inputs can be compared."""
        remove_scratch(ASIDE)
        settings = self._workflow.dag_settings
        if not (settings.forceall or settings.forcerun or settings.forcetargets):
            for node, job in jobs.items():
                if dag.needrun(node) and dag.forcefiles.isdisjoint(job.outputs):
                    job.set_aside()

    def _is_alone(self) -> bool:
        """Every run shares a lock that ends with its process.

        So a run that is alone can remove Snakemake's own locks: their owner has died.
        """
        self._alive: IO[str] = (self._workflow.persistence.path / "alive").open("a+")
        is_alone = False
        with suppress(OSError):  # another run has it, or the file system has no locks
            fcntl.lockf(self._alive, fcntl.LOCK_EX | fcntl.LOCK_NB)
            for lock in (self._workflow.persistence.path / "locks").glob("*.lock"):
                lock.unlink()
            is_alone = True
        with suppress(OSError):
            fcntl.lockf(self._alive, fcntl.LOCK_SH)
        return is_alone


def _forked(in_shell: Callable[..., None], forks: ForkServers) -> Callable[..., None]:
    @wraps(in_shell)
    def run(*arguments: Any) -> None:
        job = SimpleNamespace(**signature(in_shell).bind(*arguments).arguments)
        params, succeeded = job.params, None
        if forks.can_fork(params.family):
            request = [json.loads(params.files), params.settings, job.log[0], job.resources.tmpdir]
            measured = partial(benchmarked, benchmark_record=job.bench_record)
            succeeded = forks.run(params.family, job.rule, request, measured)
        if succeeded is None:
            in_shell(*arguments)
        elif not succeeded:
            raise WorkflowError("The job failed, or was killed.")

    return run


def _refuse_to_lose_files(due: list[PlannedJob]) -> None:
    """Snakemake deletes a job's outputs as it starts, so the job itself would check too late."""
    foreign = [file for job in due for file in job.foreign_files()]
    try:
        refuse_to_lose(foreign, is_empty, "run in another folder")
    except ConceptAtlasError as error:
        raise WorkflowError(str(error)) from None


async def _give_notice(unproven: int, waits: bool) -> None:
    logger.warning(upgrade.NOTICE.format(count=unproven))
    if waits:
        logger.warning(f"The run starts in {_SECONDS_TO_DECIDE} s. Ctrl+C stops it.")
        await asyncio.sleep(_SECONDS_TO_DECIDE)


def _job_of(node: Any) -> PlannedJob:
    inputs = [str(path) for path in node.input if path not in node.input.get(ONLY_CHECKED, [])]
    outputs = [*map(str, node.output)]
    settings = json.loads(node.params.settings)
    return PlannedJob(Path(node.log[0]), node.wildcards_dict, inputs, outputs, settings)
