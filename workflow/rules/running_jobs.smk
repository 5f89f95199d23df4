# What the stages that run a whole model share: its weights, its edits and their data files.

from conceptatlas.datasets.catalogue import STORE


def known(kind, name, choices):
    if name not in choices:
        raise WorkflowError(f"The config has no {kind} '{name}'. It has: {', '.join(choices)}.")
    return choices[name]


def runner_of(wildcards):
    """Return the model that a job runs: its own, or that of its experiment or study."""
    if "experiment" in wildcards.keys():
        return PLAN.models[experiment_of(wildcards).model]
    if "task_study" in wildcards.keys():
        return PLAN.models[task_plan(wildcards).study.model]
    if "study" in wildcards.keys():
        return PLAN.models[study_of(wildcards).model]
    return model_of(wildcards)


def weights_inputs(wildcards):
    model = runner_of(wildcards)
    if model.kind == "hub":
        return {"download": f"{HUB_STORE}/whole/{model.name}.txt"}
    return {"files": tracked(local_files(model.source))}


def source_settings(wildcards):
    return {"source": runner_of(wildcards).source.source}


def subject_inputs(wildcards):
    return expand(SUBJECT, model=runner_of(wildcards).name)


def data_inputs(*files):
    # The samples are tracked by their hash, since a reinstall gives them a new date and place.
    return lambda wildcards: tracked(file.path for file in files if file and not file.is_demo)


def dataset_download_settings(wildcards):
    plans = (PLAN.debias, PLAN.layers, *PLAN.tasks.values())
    downloads = {file.path: file for plan in plans for file in plan.files if file.is_download}
    file = known("download", f"{STORE}/downloads/{wildcards.name}", downloads)
    return {"url": file.source, "sha256": file.sha256}


def patch_file(experiment, edit):
    return f"results/debias/{experiment}/patches/{edit}.parquet"


def warn_if_idle(section, entries):
    if not entries and section in workflow.dag_settings.targets:
        kind = RUN_MODELS[section][1]
        logger.warning(f"There is no {kind} to run. Add one under '{section}' in config.yaml.")
