# The checked config, and the part of it that each rule depends on.
# Every cluster job parses this again, so nothing here may use the network or import much.

from pathlib import Path

from snakemake.exceptions import WorkflowError

from conceptatlas.config import RUN_MODELS, Plan
from conceptatlas.config_file import has_settings
from conceptatlas.embeddings.sources import HUB_STORE, local_files
from conceptatlas.errors import ConceptAtlasError
from conceptatlas.redaction import redacted


def checked(read, subject):
    """Show a mistake in the config as a message, without a traceback."""
    try:
        return read(subject)
    except ConceptAtlasError as error:
        raise WorkflowError(f"The config needs a correction.\n{redacted(str(error))}") from None


for path in workflow.configfiles:
    if Path(path).suffix != ".json":
        checked(has_settings, Path(path))

# Optional, since `conceptatlas run --model` and --configfile also work without it.
if checked(has_settings, Path("config.yaml")):

    configfile: "config.yaml"


def is_overridden(section, key):
    given = workflow.config_settings.overwrite_config.get(section)
    return isinstance(given, dict) and key in given


# A command that replaces the list of models drops what was set up elsewhere for others.
MAY_DROP = [
    section
    for section, (key, _) in RUN_MODELS.items()
    if "models" in workflow.config_settings.config
    or ("models" in workflow.config_settings.overwrite_config and not is_overridden(section, key))
]
PLAN = checked(lambda values: Plan(values, drop_unlisted=MAY_DROP), config)
for kind, name in PLAN.dropped:
    logger.warning(f"The {kind} '{name}' is left out, since its model is not in this run.")


wildcard_constraints:
    model="[^/]+",
    first="[^/]+",
    second="[^/]+",
    name="[^/]+",
    source="[^/]+",
    shard="(-[1-9][0-9]*-of-[1-9][0-9]*)?",


def model_of(wildcards):
    if wildcards.model not in PLAN.models:
        raise WorkflowError(f"No model is named '{wildcards.model}'. Add it to the config.")
    return PLAN.models[wildcards.model]


def tracked(paths):
    """Return the user's files as a rule's inputs."""
    files = [str(path) for path in paths]
    if braced := [path for path in files if "{" in path or "}" in path]:
        raise WorkflowError(
            f"Snakemake reads the braces in '{braced[0]}' as a wildcard. "
            "Rename it, or give a link to it in the config."
        )
    return files


def download_settings(wildcards):
    return model_of(wildcards).source.model_dump(include={"source", "revision", "tensor"}) | {
        "store": HUB_STORE
    }


def embedding_inputs(wildcards):
    model = model_of(wildcards)
    inputs = {"files": tracked(local_files(model.source))}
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


def approximation_settings(wildcards):
    return first_k(wildcards) | {"probes": model_of(wildcards).search.probes}


def neighbour_files(wildcards):
    search = model_of(wildcards).search
    if search.approximate:
        return expand(rules.approximate_neighbours.output, model=wildcards.model)
    shards = [f"-{at}-of-{search.shards}" for at in range(1, search.shards + 1)]
    parts = shards if search.shards > 1 else [""]
    return expand(rules.find_neighbours.output, model=wildcards.model, shard=parts)


def approximation_input(wildcards):
    return neighbour_files(wildcards) if model_of(wildcards).search.approximate else []


def first_level_settings(wildcards):
    return hierarchy_settings(wildcards) | first_k(wildcards) | {"consensus_runs": None}


def hierarchy_start(wildcards):
    """A consensus splits the first level anew in each of its runs."""
    if model_of(wildcards).hierarchy.consensus_runs:
        return rules.weigh_graph.output.graph
    return rules.split_first_level.output.labels


def alignment_settings(wildcards):
    return PLAN.config.alignment.plain()


def matrix_settings(wildcards):
    return {"models": PLAN.names, "alignment": alignment_settings(wildcards)}


def published_settings(wildcards):
    return {"published": [pair.plain() for pair in PLAN.config.published_alignment]}
