# The files and settings that the jobs of a study take, and the results that its target asks for.

from pathlib import Path

from conceptatlas.auditing.settings import SwapSettings, TemplateSettings
from conceptatlas.auditing.shortcuts.settings import ShortcutOptions
from conceptatlas.core.errors import known
from conceptatlas.datasets.catalogue import STORE, record_of
from conceptatlas.editing.methods import METHODS
from conceptatlas.editing.settings import EditOptions, MemberSettings
from conceptatlas.layers import settings as layer_settings
from conceptatlas.layers.answers import answer_files
from conceptatlas.tasks.terms import MERGING_ARMS


def data_paths(files):
    """The samples count by their hash in the settings, since their place changes with a reinstall."""
    return [file.path for file in files if not file.is_demo]


# Audits

AUDIT_TABLES = ["terms", "groups", "summary", "swaps", "communities", "tokens"]


def swap_settings(job):
    return whole_source(job) | {"study": job.audit.part(SwapSettings)}


def screen_settings(job):
    return whole_source(job) | {"study": job.audit.part(TemplateSettings), "core": job.audit.core}


def audit_settings(job):
    return {"model": job.audit.model, "swaps": job.audit.swaps, "screens": job.audit.screens}


def audit_parts(job):
    name, parts = job.audit.name, {}
    if job.audit.swaps:
        parts["swaps"] = expand(rules.swap_terms.output.swaps, audit=name)
    if job.audit.screens:
        for part, path in rules.screen_communities.output.items():
            parts[f"screened_{part}"] = expand(path, audit=name)
    return parts


def audit_results(audits):
    return expand(results_of(rules.summarise_audit), audit=audits)


# Shortcuts


def shortcut_results():
    paths = [*rules.find_shortcuts.output, *results_of(rules.publish_shortcuts)]
    return expand(paths, search=PLAN.shortcuts)


# Edits of terms


def member_settings(job):
    return whole_source(job) | {"study": job.edit_study.part(MemberSettings)}


def members_file(job):
    study = job.edit_study
    return expand(rules.find_members.output.members, edit_study=study.name) if study.extend else []


def fit_settings(job):
    method = METHODS[job.wildcards["method"]]
    keys = ("extend", "between", "forms", "strength", *method.options)
    study = job.edit_study.part(SwapSettings) | job.edit_study.only(*keys)
    return whole_source(job) | {"study": study, "version": method.version}


def proof_settings(job):
    files = PLAN.proof_files[job.edit_study.name]
    records = {role: [*map(record_of, listed)] for role, listed in files.items()}
    return whole_source(job) | {"study": job.edit_study.part(EditOptions), "files": records}


def proof_sources(job):
    study, evidence = job.edit_study, PLAN.proof_files[job.edit_study.name]
    data = data_paths(file for listed in evidence.values() for file in listed)
    return [*whole_files(job), *study.files(), *study.files("text"), *data]


def fitted(output, only_first=False):
    """Make the input with this output of an edit's fits. Its own method comes first."""

    def files(job):
        study = job.edit_study
        methods = study.methods[:1] if only_first else study.methods
        return expand(rules.fit_edit.output.get(output), edit_study=study.name, method=methods)

    return per_job(files)


def edit_results():
    exported = [name for name, study in PLAN.edits.items() if study.export]
    extended = [name for name, study in PLAN.edits.items() if study.extend]
    return [
        *expand(
            [*rules.prove_edit.output, *results_of(rules.publish_proof)], edit_study=PLAN.edits
        ),
        *expand(rules.find_members.output, edit_study=extended),
        *expand(rules.save_edit.output, edit_study=exported),
    ]


# Debias

PATCHES = "results/debias/{experiment}/patches/{edit}.parquet"


def patch_files(edits):
    return [PATCHES.format(experiment=experiment, edit=edit) for experiment, edit in edits]


def dataset_settings(job):
    downloads = {Path(file.path).name: file for file in PLAN.data_files if file.is_download}
    file = known("download", job.wildcards["name"], downloads)
    return {"url": file.source, "sha256": file.sha256}


def selection_inputs(job):
    groups, name = job.experiment.groups, job.model.name
    needs = {
        "precision": (EVIDENCE["precision"], any(group.labels for group in groups)),
        "confidence": (CONFIDENCE, any(group.core for group in groups)),
    }
    return {key: path.format(model=name) for key, (path, is_needed) in needs.items() if is_needed}


def patch_settings(job):
    method = METHODS[job.edit.method]
    options = job.experiment.only("seeds", *method.options)
    return {"edit": job.edit, "options": options, "version": method.version}


def methods_that(learn):
    """Return the constraints for their edits. One that learns needs a job that runs the model."""
    names = "|".join(name for name, method in METHODS.items() if method.learns)
    return WILDCARDS | {"edit": f"({names})-[^/]+" if learn else f"(?!({names})-)[^/]+"}


def export_settings(job):
    return whole_source(job) | job.experiment.only("tied_output")


def run_inputs(job):
    edits = [(job.run.experiment, job.run.edit)] if job.run.experiment else []
    return {
        "download": whole_download(job),
        "sentences": f"{STORE}/sentences-{job.run.task}.parquet",
        "patches": patch_files(edits),
    }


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


def debias_results():
    results = expand(results_of(rules.judge_experiment), experiment=DEBIAS.experiments)
    for name, experiment in DEBIAS.experiments.items():
        if experiment.export:
            results += expand(rules.export_model.output, experiment=name, edit=experiment.edits)
    return results


# Tasks

LOSS = "results/tasks/{task_study}/loss.parquet"


def arm_inputs(job):
    arm = job.wildcards["arm"]
    edit = known("arm", arm, dict.fromkeys(job.tasks.arms) | job.tasks.edits)
    return {
        "download": whole_download(job),
        "model": expand(CLUSTERED, model=job.model.name) if arm in MERGING_ARMS else [],
        "patches": patch_files([edit] if edit else []),
    }


def scored_inputs(job):
    study, benchmarks = job.tasks.study, list(job.tasks.benchmarks)
    runs = {"bench": benchmarks, "arm": job.tasks.arms, "seed": range(study.seeds)}
    return {
        "examples": expand(
            rules.read_benchmark.output.table, task_study=study.name, bench=benchmarks
        ),
        "runs": expand(rules.tune_task.output.predictions, task_study=study.name, **runs),
        "loss": expand(LOSS, task_study=study.name) if job.tasks.text else [],
    }


def scored_settings(job):
    plan = job.tasks
    return {"scores": plan.score_settings(), "arms": plan.arms, "has_loss": bool(plan.text)}


def tasks_results():
    with_text = [name for name, plan in PLAN.tasks.items() if plan.text]
    return expand(results_of(rules.score_tasks), task_study=PLAN.tasks) + expand(
        LOSS, task_study=with_text
    )


# Layers

LAYER_VECTORS = "results/layers/{study}/vectors/{variant}/tokens.parquet"
UNEDITED_VECTORS = LAYER_VECTORS.replace("{variant}", "unedited")
UNEDITED_MEMBERS = "results/layers/{study}/concepts/unedited/members.parquet"


def each_variant(path):
    return per_job(
        lambda job: expand(path, study=job.study.name, variant=["unedited", *job.study_edits])
    )


def variant_patches(job):
    edit = known("edit", job.wildcards["variant"], {"unedited": None} | job.study_edits)
    return patch_files([edit] if edit else [])


def extraction_settings(job):
    return whole_source(job) | {"extraction": job.study.part(layer_settings.ExtractionSettings)}


def explanation_settings(job):
    return {
        "purity": job.study.part(layer_settings.PuritySettings),
        "liwc": job.study.liwc,
        "has_wordnet": bool(PLAN.wordnet),
        "edits": [*map("/".join, job.study_edits.values())],
    }


def liwc_files(job):
    return [Path(job.study.liwc).expanduser()] if job.study.liwc else []


def optional_tables(study):
    is_wanted = {"extension": study.extend, "neurons": study.neurons}
    names = [name for name in is_wanted if is_wanted[name]]
    return {name: f"results/layers/{study.name}/{name}.parquet" for name in names}


def layers_results():
    results = expand(rules.explain_layers.output, study=LAYERS.studies)
    for study in LAYERS.studies.values():
        results += optional_tables(study).values()
    return results
