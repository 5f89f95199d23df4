# The checked config, and what every rule needs to run a job from it.
# Every cluster job parses the rules again, so none of their files may use the network or import much.

import json
import shlex
import sys
import time
from importlib.resources import files as package_files
from pathlib import Path

from snakemake.exceptions import WorkflowError

from conceptatlas.core.errors import ConceptAtlasError, redacted
from conceptatlas.embeddings.saved_models import RECORD
from conceptatlas.pipeline import closing, report_files
from conceptatlas.pipeline.config import RUN_MODELS, Plan
from conceptatlas.pipeline.config_file import has_settings
from conceptatlas.pipeline.scope import Scope
from conceptatlas.pipeline.sizes import job_cost
from conceptatlas.pipeline.steps import DEFAULT_TARGETS
from snakemake_internals import Engine

ENGINE, STARTED, LIBRARY = Engine(workflow), time.time(), package_files("conceptatlas")
sys.excepthook = closing.without_traceback_on_interrupt


def checked(read, subject):
    """Show a mistake in the config as a message, without a traceback."""
    try:
        return read(subject)
    except ConceptAtlasError as error:
        raise WorkflowError(f"The config needs a correction.\n{redacted(str(error))}") from None


for path in ENGINE.config_files:
    if Path(path).suffix != ".json":
        checked(has_settings, Path(path))

# Optional, since `conceptatlas run --model` and --configfile also work without it.
if checked(has_settings, Path("config.yaml")):

    configfile: "config.yaml"


# A command that replaces the list of models drops what was set up elsewhere for others.
MAY_DROP = [
    section
    for section, (key, _) in RUN_MODELS.items()
    if "models" in ENGINE.typed_overrides
    or ("models" in ENGINE.overrides and not ENGINE.overrides_key(section, key))
]
PLAN = checked(lambda values: Plan(values, drop_unlisted=MAY_DROP), config)
CONFIG, DEBIAS, LAYERS = PLAN.config, PLAN.debias, PLAN.layers
for kind, name in PLAN.dropped:
    logger.warning(f"The {kind} '{name}' is left out, since its model is not in this run.")
ENGINE.follow_receipts(lambda job: job_cost(job.rule, of(job.wildcards), job.inputs, 1).seconds)


wildcard_constraints:
    **dict.fromkeys("model first second name source experiment edit".split(), "[^/]+"),
    **dict.fromkeys("audit edit_study method task_study arm study variant".split(), "[^/]+"),
    shard="(-[1-9][0-9]*-of-[1-9][0-9]*)?",
    run="[^/]+~[0-9]+",
    task="pos|ner",
    bench="[a-z0-9_]+",
    seed="[0-9]+",


# Running a job


def of(wildcards):
    return Scope(PLAN, dict(wildcards.items()))


def per_job(function):
    """Make an input function of one that takes a job's `Scope`."""
    return lambda wildcards: function(of(wildcards))


def as_json(function):
    """Make a job's settings, which must hold all that its result depends on, and no more."""
    return per_job(lambda job: json.dumps(function(job), sort_keys=True))


def memory(wildcards, input, threads, attempt, rulename):
    return job_cost(rulename, of(wildcards), input, threads).memory(attempt)


def minutes(wildcards, input, threads, attempt, rulename):
    return job_cost(rulename, of(wildcards), input, threads).minutes(attempt)


# A conda environment runs its own Python, blind to the host's packages.
PYTHON = "python -E -s" if ENGINE.uses_conda else shlex.quote(sys.executable)
LAUNCH = f"{PYTHON} {shlex.quote(str(ENGINE.folder / 'scripts' / 'launch.py'))}"


def job_files(wildcards, input, output, threads):
    job = {
        "library": str(LIBRARY),
        "wildcards": dict(wildcards.items()),
        "input": dict(input.items()),
        "output": dict(output.items()),
        "threads": threads,
        "backend": CONFIG.search.backend,
        # Apart from the settings, so that a further study fetches and reruns nothing.
        "uses": (
            PLAN.uses(wildcards.model, ENGINE.targets)
            if "location" in output.keys() and wildcards
            else []
        ),
        "evidence": proof_settings(of(wildcards)) if "method" in wildcards.keys() else {},
    }
    return json.dumps(job)


def search_environment(wildcards, params):
    backend = CONFIG.search.backend
    if backend in ("faiss_gpu", "torch_cuda") or (backend == "auto" and params.has_gpu):
        return "../../envs/search-gpu.yaml"
    return f"../../envs/{'search-cpu' if backend.endswith('_cpu') else 'communities'}.yaml"


def algorithm_environment(wildcards):
    is_built_in = of(wildcards).model.hierarchy.algorithm == "louvain"
    return f"../../envs/{'communities' if is_built_in else 'algorithms'}.yaml"


def clustering_environment(wildcards):
    needs_faiss = of(wildcards).study.method == "kmeans"
    return f"../../envs/{'search-cpu' if needs_faiss else 'communities'}.yaml"


def listed(section, entries):
    """Return a section's entries, and warn if its target was asked for in vain."""
    if not entries and ENGINE.is_target(section):
        kind = RUN_MODELS[section][1]
        logger.warning(f"There is no {kind} to run. Add one under '{section}' in config.yaml.")
    return entries


# The report


def published(kind, section, name, category):
    """Return a rule's figures or tables, marked for `snakemake --report`."""

    def marked(path):
        labels = {"name": Path(path).stem.replace("_", " "), "format": Path(path).suffix[1:]}
        return report(path, category=category, subcategory=kind.title(), labels=labels)

    paths = report_files.paths(kind, section, name, CONFIG.alignment)
    return [marked(f"results/report/{path}") for path in paths]
