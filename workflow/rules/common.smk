# The checked config, and how a rule runs its script.
# Every cluster job parses this again, so nothing here may use the network or import much.

import json
import shlex
import sys
from functools import cache
from pathlib import Path

from snakemake.exceptions import WorkflowError
from snakemake.settings.types import DeploymentMethod

from conceptatlas.config import Plan
from conceptatlas.embeddings.sources import local_files
from conceptatlas.errors import ConceptAtlasError
from conceptatlas.fingerprint import LIBRARY, fingerprint

SCRIPTS = Path(str(workflow.current_basedir)).resolve().parent / "scripts"
HUB_STORE = "resources/hub"
# A cap: Snakemake lowers it to the cores that it was given.
MANY_THREADS = 16

try:
    PLAN = Plan(config)
except ConceptAtlasError as error:
    raise WorkflowError(f"The config needs a correction.\n{error}") from None


wildcard_constraints:
    model="[^/]+",
    first="[^/]+",
    second="[^/]+",


def model_of(wildcards):
    if wildcards.model not in PLAN.models:
        raise WorkflowError(f"No model is named '{wildcards.model}'. Add it to the config.")
    return PLAN.models[wildcards.model]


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
    }
    # A conda environment runs its own Python, blind to the host's packages.
    in_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
    python = "python -E -s" if in_conda else shlex.quote(sys.executable)
    # On standard input, because the files of many pairs would exceed the limit for an argument.
    launcher = shlex.quote(str(SCRIPTS / "launch.py"))
    return f"printf %s {shlex.quote(json.dumps(job))} | {python} {launcher}"


def memory(base_mb, per_input_mb=0):
    """Estimate memory from the size of the inputs, and ask for more on each retry."""

    def estimate(wildcards, input, attempt):
        input_mb = sum(Path(file).stat().st_size for file in input) / 1e6
        return attempt * int(base_mb + per_input_mb * input_mb)

    return estimate


def download_settings(wildcards):
    return model_of(wildcards).source.model_dump(include={"source", "revision", "tensor"}) | {
        "store": HUB_STORE
    }


def embedding_inputs(wildcards):
    model = model_of(wildcards)
    inputs = {"files": [str(path) for path in local_files(model.source)]}
    if model.kind == "hub":
        inputs["download"] = f"{HUB_STORE}/models/{model.name}.json"
    if model.restrict_to:
        inputs["restrict_to"] = f"results/models/{model.restrict_to}/tokens.parquet"
    return inputs


def embedding_settings(wildcards):
    model = model_of(wildcards)
    return {"source": model.source.plain(), "store": HUB_STORE, **model.embeddings.plain()}


def hierarchy_settings(wildcards):
    return model_of(wildcards).hierarchy.plain()


def first_k(wildcards):
    return {"k": model_of(wildcards).hierarchy.k[:1]}


def first_level_settings(wildcards):
    return hierarchy_settings(wildcards) | first_k(wildcards)


def alignment_settings(wildcards):
    return PLAN.config.alignment.plain()


def matrix_settings(wildcards):
    return {"models": PLAN.names, "alignment": alignment_settings(wildcards)}


def search_environment():
    on_gpu = PLAN.config.search.backend in ("faiss_gpu", "torch_cuda")
    on_library = PLAN.config.search.backend in ("faiss_cpu", "torch_cpu")
    name = "search-gpu" if on_gpu else "search-cpu" if on_library else "communities"
    return f"../../envs/{name}.yaml"


def algorithm_environment(wildcards):
    is_built_in = model_of(wildcards).hierarchy.algorithm == "louvain"
    return f"../../envs/{'communities' if is_built_in else 'algorithms'}.yaml"


def say_where_results_are():
    results = Path("results").resolve()
    print(f"\nThe results are in {results}", file=sys.stderr)
    for folder, content in (
        ("models", "each model's tokens, communities and hierarchy"),
        ("alignment", "scores, and each k's matrix as CSV and heatmap"),
    ):
        if (results / folder).is_dir():
            print(f"  {folder:<10} {content}", file=sys.stderr)
