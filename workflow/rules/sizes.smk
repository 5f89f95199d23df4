# How large a job is, and so how much memory and time it asks for. Snakemake asks again just before
# it starts a job, when the jobs before it have written down their sizes.

import math
from pathlib import Path

from conceptatlas import costs
from conceptatlas.embeddings.sources import local_path


def memory(wildcards, input, threads, attempt, rulename):
    size = job_size(wildcards, input, threads)
    return costs.memory_request(formula_of(rulename, size), size, attempt)


def minutes(wildcards, input, threads, attempt, rulename):
    size = job_size(wildcards, input, threads)
    return costs.time_request(formula_of(rulename, size), size, attempt)


def formula_of(rule, size):
    # A consensus is many hierarchies, as the measure of stability is.
    return "build_consensus" if rule == "build_hierarchy" and size["consensus_runs"] else rule


def job_size(wildcards, input, threads):
    """Return the quantities that the terms in costs.yaml multiply."""
    names, files = dict(wildcards.items()), dict(input.items())
    size = {"threads": threads, "workers": min(threads, 4)}
    if "first" in names:
        return size | pair_size(table_size(names["first"]), table_size(names["second"]))
    if "model" not in names and "experiment" not in names:
        return size | {"models": len(PLAN.names), "input_bytes": bytes_of(input)}
    model = runner_of(wildcards)
    size |= table_size(model.name) | settings_size(model, names.get("shard"))
    if "bias_items" in files or "sentences" in files or "patches" in files:
        size |= experiment_size(wildcards, model)
    elif "names" in files and PLAN.namer_kind:
        size |= network_size(NAMING.model, f"{HUB_STORE}/namer.txt", PLAN.namer_kind)
        size["suggestions"] = NAMING.max_communities
    elif "files" in files:
        size["values"] = source_values(model)
    return size


def bytes_of(files):
    return sum(path.stat().st_size for path in map(Path, files) if path.is_file())


def table_size(name):
    return costs.stored_counts(Path(f"results/models/{name}/work/size.json"))


def pair_size(first, second):
    if not (first and second):
        return {}
    return {
        "tokens": min(first["tokens"], second["tokens"]),  # no more can be shared
        "rows": first["rows"] + second["rows"],
        "width": max(first["width"], second["width"]),
        "k": PLAN.config.alignment.k[-1],
    }


def settings_size(model, shard):
    hierarchy, shards = model.hierarchy, int(shard.rpartition("-")[2]) if shard else 1
    return {
        "k": hierarchy.k[0],
        "root_tokens": math.isqrt(table_size(model.name).get("tokens", 0)),
        "share": (2 - 1 / shards) / shards,  # of one job's products, which symmetry halves
        "probes": model.search.probes,
        "other_algorithm": int(hierarchy.algorithm != "louvain"),
        "consensus_runs": hierarchy.consensus_runs or 0,
        "runs": model.stability.runs * (hierarchy.consensus_runs or 1),
    }


def source_values(model):
    if model.kind != "hub":
        return costs.source_values(local_path(model.source.source))
    download = costs.stored_counts(Path(f"{HUB_STORE}/models/{model.name}.json"))
    return math.prod(download.get("shape", [0]))


def network_size(source, receipt, kind):
    if kind == "hub" and Path(receipt).is_file():
        source = Path(receipt).read_text(encoding="utf-8")
    return costs.network_size(local_path(source))


def experiment_size(wildcards, model):
    size = network_size(model.source.source, f"{HUB_STORE}/whole/{model.name}.txt", model.kind)
    size |= costs.stored_counts(Path(f"{STORE}/bias_items.json"))
    if "run" in wildcards.keys():
        size |= costs.stored_counts(Path(f"{STORE}/sentences-{run_of(wildcards).task}.json"))
        size |= {"epochs": TUNING.epochs, "batch_size": TUNING.batch_size}
    if "experiment" in wildcards.keys():
        experiment = experiment_of(wildcards)
        size |= {"seeds": experiment.seeds, "edits": len(experiment.edits)}
    return size


def has_gpu(rule):
    """Say whether the profile, or --set-resources, gives this rule a GPU."""
    given = workflow.resource_settings.overwrite_resources.get(rule, {})
    return "gpu" in given or "gres" in given


def search_environment(rule):
    backend = PLAN.config.search.backend
    if backend in ("faiss_gpu", "torch_cuda") or (backend == "auto" and has_gpu(rule)):
        return "../../envs/search-gpu.yaml"
    return f"../../envs/{'search-cpu' if backend.endswith('_cpu') else 'communities'}.yaml"


def model_environment(rule):
    return f"../../envs/{'models-gpu' if has_gpu(rule) else 'models'}.yaml"
