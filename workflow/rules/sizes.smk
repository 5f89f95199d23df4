# How large a job is, and so how much memory and time it asks for. Snakemake asks again just before
# it starts a job, when the jobs before it have written down their sizes.

import math
from pathlib import Path

from conceptatlas import costs, job_sizes
from conceptatlas.embeddings.sources import local_path


def memory(wildcards, input, threads, attempt, rulename):
    size = job_size(wildcards, input, threads)
    return costs.memory_request(rulename, size, attempt)


def minutes(wildcards, input, threads, attempt, rulename):
    size = job_size(wildcards, input, threads)
    return costs.time_request(rulename, size, attempt)


def job_size(wildcards, input, threads):
    """Return the quantities that the terms in costs.yaml multiply."""
    names, files = dict(wildcards.items()), dict(input.items())
    size = job_sizes.thread_size(threads)
    if "first" in names:
        tables = table_size(names["first"]), table_size(names["second"])
        return size | job_sizes.pair_size(*tables, PLAN.config.alignment.k[-1])
    if "task_study" in names:
        return size | task_size(wildcards, input)
    if "study" in names:
        return size | study_size(wildcards, input)
    if "model" not in names and "experiment" not in names:
        return size | {"input_bytes": bytes_of(input)}
    model = runner_of(wildcards)
    shards = int(names.get("shard", "").rpartition("-")[2] or 1)
    size |= job_sizes.model_size(model, table_size(model.name), shards)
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
    return job_sizes.stored_counts(Path(f"results/models/{name}/work/size.json"))


def source_values(model):
    if model.kind != "hub":
        return job_sizes.source_values(local_path(model.source.source))
    download = job_sizes.stored_counts(Path(f"{HUB_STORE}/models/{model.name}.json"))
    return math.prod(download.get("shape", [0]))


def network_size(source, receipt, kind):
    if kind == "hub" and Path(receipt).is_file():
        source = Path(receipt).read_text(encoding="utf-8")
    return job_sizes.network_size(local_path(source))


def runner_size(model):
    return network_size(model.source.source, f"{HUB_STORE}/whole/{model.name}.txt", model.kind)


def task_size(wildcards, input):
    plan, model = task_plan(wildcards), runner_of(wildcards)
    size = runner_size(model) | {"input_bytes": bytes_of(input)}
    if "bench" not in wildcards.keys():
        # A sentence has about 150 characters, unless the whole text is shorter.
        characters = bytes_of(at.file.path for at in plan.text)
        size["characters"] = min(characters, 150 * (plan.study.max_sentences or characters))
        return size | {"arms": 1 + 2 * len(model.hierarchy.k) + len(plan.edits)}
    size |= job_sizes.stored_counts(Path(f"{STORE}/tasks/{plan.study.name}/{wildcards.bench}.json"))
    training = plan.study.training_of(benchmark_of(wildcards))
    return size | training.model_dump(include={"epochs", "batch_size", "max_length"})


def study_size(wildcards, input):
    study = study_of(wildcards)
    size = runner_size(runner_of(wildcards)) | {"input_bytes": bytes_of(input)}
    size |= job_sizes.stored_counts(Path(f"results/layers/{study.name}/work/size.json"))
    size["new_bytes"] = bytes_of(at.file.path for at in LAYERS.new_texts[study.name])
    return size | job_sizes.study_size(study, size)


def experiment_size(wildcards, model):
    size = runner_size(model)
    size |= job_sizes.stored_counts(Path(f"{STORE}/bias_items.json"))
    if "run" in wildcards.keys():
        size |= job_sizes.stored_counts(Path(f"{STORE}/sentences-{run_of(wildcards).task}.json"))
        size |= {"epochs": TUNING.epochs, "batch_size": TUNING.batch_size}
    if "experiment" in wildcards.keys():
        experiment = experiment_of(wildcards)
        size |= {"seeds": experiment.seeds, "edits": len(experiment.edits)}
    return size
