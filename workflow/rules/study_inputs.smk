# The files and settings that the jobs of a study take, and the results that its target asks for.

from pathlib import Path

from conceptatlas.auditing.settings import SwapSettings
from conceptatlas.core.errors import known
from conceptatlas.datasets.catalogue import STORE, record_of
from conceptatlas.debias.edit_settings import EditOptions
from conceptatlas.editing.methods import METHODS
from conceptatlas.layers import settings as layer_settings
from conceptatlas.tasks.terms import MERGING_ARMS

# Audits

AUDIT_TABLES = ["terms", "groups", "summary", "swaps", "communities", "tokens"]


def audits():
    """Asked for by name, the target needs no config."""
    return [*(PLAN.audits or (PLAN.plain_audits if ENGINE.is_target("audit") else ()))]


def swap_settings(job, kind):
    return source(job) | {"study": job.audit.part(kind)}


def swapped(wildcards):
    screened = rules.screen_communities.output if of(wildcards).audit.screens else {}
    return {"swaps": rules.swap_terms.output.swaps.format(**wildcards)} | {
        f"screened_{name}": path.format(**wildcards) for name, path in screened.items()
    }


def audit_outputs(wildcards):
    for step in (rules.summarise_audit, rules.publish_audit):
        yield from expand(step.output, audit=listed("audit", audits()))


# Edits of terms


def fit_settings(job):
    options = METHODS[method].options if (method := job.wildcards.get("method")) else ()
    study = job.edit_study.part(SwapSettings) | job.edit_study.only("between", *options)
    return source(job) | {"study": study, "version": method and METHODS[method].version}


def evidence_files(job):
    """The fit checks these first, so that a mistake in one of them does not wait for the proof."""
    study, files = job.edit_study, PLAN.proof_files[job.edit_study.name]
    data = own_paths(file for role in files.values() for file in role)
    return [path for path in study.files("text") + data if Path(path) not in study.files()]


def proof_inputs(job):
    study = job.edit_study
    return weights_inputs(job) | {
        "own": study.files(),
        "data": evidence_files(job),
        "patches": expand(rules.fit_edit.output, edit_study=study.name, method=study.methods),
    }


def proof_settings(job):
    files = PLAN.proof_files[job.edit_study.name]
    records = {role: [*map(record_of, own)] for role, own in files.items()}
    return source(job) | {"study": job.edit_study.part(EditOptions), "files": records}


def edit_outputs(wildcards):
    for name, study in listed("edit", PLAN.edits).items():
        for step in (rules.prove_edit, rules.publish_proof, *[rules.save_edit] * study.export):
            yield from expand(step.output, edit_study=name)


# Debias

PATCHES = "results/debias/{experiment}/patches/{edit}.parquet"


def own_paths(files):
    """The samples count by their hash in the settings, since their place changes with a reinstall."""
    return [file.path for file in files if not file.is_demo]


def patch_files(edits):
    return [PATCHES.format(experiment=experiment, edit=edit) for experiment, edit in edits]


def dataset_settings(job):
    downloads = {Path(file.path).name: file for file in PLAN.data_files if file.is_download}
    file = known("download", job.wildcards["name"], downloads)
    return {"url": file.source, "sha256": file.sha256}


def patch_settings(job):
    method = METHODS[job.edit.method]
    settings = {"edit": job.edit, "options": job.experiment.only("seeds", *method.options)}
    return settings | ({"version": method.version} if method.version > 1 else {})


def methods_that(learn):
    """Return the pattern of their edits' names. One that learns needs a job that runs the model."""
    names = "|".join(name for name, method in METHODS.items() if method.learns)
    return f"({names})-[^/]+" if learn else f"(?!({names})-)[^/]+"


def export_settings(job):
    return source(job) | job.experiment.only("tied_output")


def run_inputs(job):
    edits = [(job.run.experiment, job.run.edit)] if job.run.experiment else []
    sentences = f"{STORE}/sentences-{job.run.task}.parquet"
    return weights_inputs(job) | {"sentences": sentences, "patches": patch_files(edits)}


def outcome_inputs(job):
    runs, folder = DEBIAS.runs_of(job.experiment), f"results/models/{job.model.name}/runs"
    edited = f"results/debias/{job.experiment.name}/answers"
    return {
        "sentences": sorted({f"{STORE}/sentences-{run.task}.parquet" for run in runs}),
        "patches": patch_files((job.experiment.name, edit) for edit in job.experiment.edits),
        "vectors": VECTORS.format(model=job.model.name),
        "tokens": TOKENS.format(model=job.model.name),
        "tags": [f"{folder}/{run.name}/tags.parquet" for run in runs],
        "answers": [
            f"{folder}/unedited/answers.parquet",
            *(f"{edited}/{edit}.parquet" for edit in job.experiment.edits),
            *(f"{folder}/{run.name}/answers.parquet" for run in runs),
        ],
    }


def debias_outputs(wildcards):
    for name, experiment in listed("debias", DEBIAS.experiments).items():
        yield from expand(rules.judge_experiment.output, experiment=name)
        edits = list(experiment.edits) if experiment.export else []
        yield from expand(rules.export_model.output, experiment=name, edit=edits)


# Tasks


def arm_inputs(job):
    arm = job.wildcards["arm"]
    edit = known("arm", arm, dict.fromkeys(job.tasks.arms) | job.tasks.edits)
    return weights_inputs(job) | {
        "model": expand(CLUSTERED, model=job.model.name) if arm in MERGING_ARMS else [],
        "patches": patch_files([edit] if edit else []),
    }


def scored_inputs(job):
    each = {"task_study": job.tasks.study.name, "bench": list(job.tasks.benchmarks)}
    runs = each | {"arm": job.tasks.arms, "seed": range(job.tasks.study.seeds)}
    return {
        "examples": expand(rules.read_benchmark.output.table, **each),
        "runs": expand(rules.tune_task.output.predictions, **runs),
    }


def tasks_outputs(wildcards):
    for name, plan in listed("tasks", PLAN.tasks).items():
        yield from expand(rules.score_tasks.output, task_study=name)
        yield from expand(rules.measure_loss.output, task_study=[name] if plan.text else [])


# Layers


def each_variant(path):
    return per_job(
        lambda job: expand(path, study=job.study.name, variant=["unedited", *job.study_edits])
    )


def variant_patches(job):
    edit = known("edit", job.wildcards["variant"], {"unedited": None} | job.study_edits)
    return patch_files([edit] if edit else [])


def extraction_settings(job):
    return source(job) | {"extraction": job.study.part(layer_settings.ExtractionSettings)}


def optional_tables(study):
    wanted = {"extension": study.extend, "neurons": study.neurons}
    return {
        name: f"results/layers/{study.name}/{name}.parquet" for name in filter(wanted.get, wanted)
    }


def layers_outputs(wildcards):
    for name, study in listed("layers", LAYERS.studies).items():
        for step in (rules.align_concepts, rules.follow_communities, rules.gather_labels):
            yield from expand(step.output, study=name)
        yield from optional_tables(study).values()
