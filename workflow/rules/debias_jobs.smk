# The inputs and settings of each job of an experiment.

from conceptatlas.datasets.catalogue import STORE, record_of
from conceptatlas.tasks.settings import ScoringSettings, TrainingSettings

DEBIAS = PLAN.debias
BIAS, TUNING = DEBIAS.settings.bias, DEBIAS.settings.fine_tuning
SCORING = BIAS.model_dump(include=set(ScoringSettings.model_fields))
TRAINING = TUNING.model_dump(include=set(TrainingSettings.model_fields))


def experiment_of(wildcards):
    return known("experiment", wildcards.experiment, DEBIAS.experiments)


def edit_of(wildcards):
    return known("edit", wildcards.edit, experiment_of(wildcards).edits)


def run_of(wildcards):
    return known("fine-tuning run", wildcards.run, DEBIAS.runs)


def precision_input(wildcards):
    experiment = experiment_of(wildcards)
    by_label = any(group.labels for group in experiment.groups)
    return expand(rules.score_references.output.precision, model=[experiment.model] * by_label)


def bias_item_settings(wildcards):
    return {
        "bbq": [record_of(file) for file in DEBIAS.bbq],
        "crows_pairs": DEBIAS.crows_pairs and record_of(DEBIAS.crows_pairs),
        "types": BIAS.crows_pairs_types,
        "scenes_per_template": BIAS.scenes_per_template,
    }


def sentence_settings(wildcards):
    return {
        "files": {role: record_of(file) for role, file in DEBIAS.texts.items()},
        "max_sentences": {role: getattr(TUNING, f"max_{role}_sentences") for role in DEBIAS.texts},
    }


def choice_settings(wildcards):
    return experiment_of(wildcards).model_dump(mode="json", include={"model", "groups"})


def patch_settings(wildcards):
    edit = edit_of(wildcards)
    own = {"resample": "spread", "midpoint": "midpoint_k"}.get(edit.method)
    return {"edit": edit, "options": experiment_of(wildcards).model_dump(include={"seeds", own})}


def export_settings(wildcards):
    return source_settings(wildcards) | {"tied_output": experiment_of(wildcards).tied_output}


def unedited_settings(wildcards):
    return source_settings(wildcards) | {"scoring": SCORING}


def edit_settings(wildcards):
    return export_settings(wildcards) | {"scoring": SCORING, "edit": edit_of(wildcards)._asdict()}


def run_inputs(wildcards):
    run = run_of(wildcards)
    return weights_inputs(wildcards) | {
        "sentences": f"{STORE}/sentences-{run.task}.parquet",
        "patches": [patch_file(run.experiment, run.edit)] if run.experiment else [],
    }


def tuning_settings(wildcards):
    run = run_of(wildcards)
    edit = DEBIAS.experiments[run.experiment].edits[run.edit]._asdict() if run.experiment else {}
    variant = {"arm": run.arm, "task": run.task, **edit}
    return source_settings(wildcards) | {"training": TRAINING, "variant": variant, "seed": run.seed}


def tuned_settings(wildcards):
    experiment = DEBIAS.experiments.get(run_of(wildcards).experiment)
    tied_output = experiment and experiment.tied_output
    return tuning_settings(wildcards) | {"scoring": SCORING, "tied_output": tied_output}


def outcome_inputs(wildcards):
    experiment = experiment_of(wildcards)
    runs, folder = DEBIAS.runs_of(experiment), f"results/models/{experiment.model}/runs"
    return {
        "sentences": sorted({f"{STORE}/sentences-{run.task}.parquet" for run in runs}),
        "tags": [f"{folder}/{run.name}/tags.parquet" for run in runs],
        "answers": [
            f"{folder}/unedited/answers.parquet",
            *(f"results/debias/{experiment.name}/answers/{at}.parquet" for at in experiment.edits),
            *(f"{folder}/{run.name}/answers.parquet" for run in runs),
        ],
    }


def outcome_settings(wildcards):
    experiment = experiment_of(wildcards).model_dump(mode="json", exclude={"export"})
    training = TRAINING if DEBIAS.runs_of(experiment_of(wildcards)) else None
    return {"experiment": experiment, "scoring": SCORING, "training": training}


def debias_outputs(wildcards):
    warn_if_idle("debias", DEBIAS.experiments)
    for name, experiment in DEBIAS.experiments.items():
        yield from expand(rules.judge_experiment.output, experiment=name)
        edits = list(experiment.edits) if experiment.export else []
        yield from expand(rules.export_model.output, experiment=name, edit=edits)
