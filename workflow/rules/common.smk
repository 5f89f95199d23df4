# The checked config, and what every rule needs to run a job from it.
# Every cluster job parses the rules again, so none of their files may use the network or import much.

import json
import os
import shlex
import sys
import time
from pathlib import Path

from snakemake.exceptions import WorkflowError
from snakemake.utils import available_cpu_count

from conceptatlas.core.errors import ConceptAtlasError, redacted
from conceptatlas.embeddings.saved_models import RECORD
from conceptatlas.pipeline import closing, report_files
from conceptatlas.pipeline.config import RUN_MODELS, Plan
from conceptatlas.pipeline.config_file import has_settings
from conceptatlas.pipeline.installation import LIBRARY, WORKFLOW_ROOT
from conceptatlas.pipeline.jobs import PLANNED, PlannedJob
from conceptatlas.pipeline.outputs import refuse_foreign_outputs
from conceptatlas.pipeline.scope import Scope
from conceptatlas.pipeline.sizes import job_cost, threads_for
from conceptatlas.pipeline.stamps import Task, set_trigger

STARTED = time.time()


def checked_config(read, *arguments):
    """Show a mistake in the config as a message, without a traceback."""
    try:
        return read(*arguments)
    except ConceptAtlasError as error:
        raise WorkflowError(f"The config needs a correction.\n{redacted(str(error))}") from None


# So far the config holds only what the command line gave. If that replaces the list of models,
# the studies that config.yaml has for other models drop out.
MAY_DROP = [
    section
    for section, (key, _) in RUN_MODELS.items()
    if "models" in config and not (isinstance(config.get(section), dict) and key in config[section])
]

# Optional, since `conceptatlas run --model` and --configfile also work without it.
if checked_config(has_settings, Path("config.yaml")):

    configfile: "config.yaml"


PLAN = checked_config(Plan, config, MAY_DROP)
CONFIG, DEBIAS, LAYERS = PLAN.config, PLAN.debias, PLAN.layers
for kind, name in PLAN.dropped:
    logger.warning(f"The {kind} '{name}' is left out, since its model is not in this run.")

# Only our own rules get these, so a user's wildcard of the same name stays free. A job's name
# gives its wildcards in this order.
WILDCARDS = {
    **dict.fromkeys("model first second name audit search edit_study method".split(), "[^/]+"),
    **dict.fromkeys("experiment edit task_study study variant".split(), "[^/]+"),
    "shard": "(-[1-9][0-9]*-of-[1-9][0-9]*)?",
    "run": "[^/]+~[0-9]+",
    "task": "pos|ner",
    "bench": "[a-z0-9_]+",
    "arm": "[^/]+",
    "seed": "[0-9]+",
}


# Planning a job


def scope_of(wildcards):
    # A module's prefix, if it has one, shows in the path of any log.
    root = Path(str(rules.conceptatlas_job.log[0])).parents[2]
    given = dict(wildcards.items())
    return Scope(PLAN, {name: given[name] for name in WILDCARDS if name in given}, root)


def per_job(function):
    """Make an input function of one that takes a job's `Scope`."""
    return lambda wildcards: function(scope_of(wildcards))


def stamped(name, settings=None, sources=None, hints=None):
    """Return the inputs that make the named rule run again, which are its trigger and the user's files.

    Each other argument is a function of the job's `Scope`. `settings` gives all that its result depends
    on and no more, and `sources` the files that it reads from outside the results. `hints` gives
    what its script needs beside those.
    """

    def inputs(wildcards):
        job, declared = scope_of(wildcards), getattr(rules, name)
        task = Task(
            name,
            job.wildcards,
            json.loads(json.dumps(settings(job) if settings else {})),
            [*map(str, sources(job) if sources else [])],
            [str(path).format(**job.wildcards) for path in declared.output],
            str(job.root),
        )
        log = Path(str(declared.log[0]).format(**job.wildcards))
        trigger, reason = set_trigger(task)
        try:
            refuse_foreign_outputs(task, log, is_outdated=bool(reason))
        except ConceptAtlasError as error:
            raise WorkflowError(str(error)) from None
        if reason and str(trigger) not in PLANNED:
            logger.info(f"{task.name} is out of date: {reason}.")
        is_due = bool(reason) or not task.stamp_file.exists()
        PLANNED[str(trigger)] = PlannedJob(task, job, log, hints(job) if hints else {}, is_due)
        # `local` keeps a module's prefix off these paths.
        return {"trigger": local(str(trigger)), "sources": [*map(local, task.sources)]}

    return unpack(inputs)


def switched_off(**conditions):
    """Make the hints by which a job clears up after optional rules with the same wildcards."""

    def hints(job):
        off = [name for name, is_off in conditions.items() if is_off(job)]
        return {"switched_off": ["/".join([name, *job.wildcards.values()]) for name in off]}

    return hints


def cost_of(input, threads):
    planned = PLANNED[input.trigger]
    return job_cost(planned.task.rule, planned.scope, input, threads)


def job_memory(wildcards, input, threads, attempt):
    return cost_of(input, threads).memory(attempt)


def job_minutes(wildcards, input, threads, attempt):
    return cost_of(input, threads).minutes(attempt)


def job_threads(wildcards, input):
    planned = PLANNED[input.trigger]
    jobs_per_core = sum(job.is_due for job in PLANNED.values()) / available_cpu_count()
    wanted = threads_for(planned.task.rule, cost_of(input, 1), jobs_per_core)
    # A SLURM node plans its job again, without the other jobs, and must keep to the cores it got.
    return min(wanted, int(os.environ.get("SLURM_CPUS_PER_TASK", wanted)))


# Running a job


def job_command(wildcards, input, output, threads):
    """Return the job's shell command, but for its log.

    The job is described on standard input, since the files of many pairs would be too long for an
    argument.
    """
    planned = PLANNED[input.trigger]
    description = {
        "library": str(LIBRARY),
        "task": vars(planned.task),
        "hints": planned.hints,
        "input": dict(input.items()),
        "output": dict(output.items()),
        "threads": threads,
    }
    # If Snakemake has activated a conda environment, its Python runs, blind to the host's packages.
    host = shlex.quote(os.environ.get("CONDA_PREFIX", ""))
    return (
        f'if [ "${{CONDA_PREFIX-}}" = {host} ]; then set -- {shlex.quote(sys.executable)}; '
        "else set -- python -E -s; fi; "
        f'printf %s {shlex.quote(json.dumps(description))} | "$@" '
        + shlex.quote(str(WORKFLOW_ROOT / "workflow/scripts/launch.py"))
    )


def search_environment(wildcards, params):
    backend = CONFIG.search.backend
    if backend in ("faiss_gpu", "torch_cuda") or (backend == "auto" and params.has_gpu):
        return "../../envs/search-gpu.yaml"
    return f"../../envs/{'search-cpu' if backend.endswith('_cpu') else 'communities'}.yaml"


def model_environment(wildcards, params):
    return f"../../envs/{'models-gpu' if params.has_gpu else 'models'}.yaml"


def algorithm_environment(wildcards):
    is_built_in = scope_of(wildcards).model.hierarchy.algorithm == "louvain"
    return f"../../envs/{'communities' if is_built_in else 'algorithms'}.yaml"


def clustering_environment(wildcards):
    needs_faiss = scope_of(wildcards).study.method == "kmeans"
    return f"../../envs/{'search-cpu' if needs_faiss else 'communities'}.yaml"


# Targets, and the end of a run


def or_warning(section, results):
    """Make a target's input, which warns if the target is asked for in vain."""

    def inputs(wildcards):
        if not results:
            kind = RUN_MODELS[section][1]
            logger.warning(f"There is no {kind} to run. Add one under '{section}' in config.yaml.")
        return results

    return inputs


def results_of(step):
    """Return a rule's outputs but for its working files, which no target may ask for again."""
    return [path for path in step.output if Path(str(path)).parent.name != "work"]


def published(kind, section, name, category):
    """Return a rule's figures or tables, marked for `snakemake --report`."""

    def marked(path):
        labels = {"name": Path(path).stem.replace("_", " "), "format": Path(path).suffix[1:]}
        return report(path, category=category, subcategory=kind.title(), labels=labels)

    paths = report_files.paths(kind, section, name, CONFIG.alignment)
    return [marked(f"results/report/{path}") for path in paths]


def log_findings():
    if lines := [*closing.summary(job.task for job in PLANNED.values())]:
        logger.info("\n".join(lines))


def log_failures():
    if lines := [*closing.failures(closing.failed_since(STARTED, PLANNED.values()))]:
        logger.info("\n".join(lines))
