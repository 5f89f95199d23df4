# The paper's experiments: bias and damage after an edit's patches, beside the controls.
# The data sets' text stays outside results/, as their licences may ask.


# Settings name these files, so `local` keeps a module's prefix off them.
use rule conceptatlas_job as download_dataset with:
    input:
        stamped("download_dataset", dataset_settings),
    output:
        file=local("resources/datasets/downloads/{name}"),
    log:
        "results/logs/download_dataset/{name}.log",
    benchmark:
        "results/benchmarks/download_dataset/{name}.tsv"
    localrule: True
    conda:
        "../../envs/download.yaml"


use rule conceptatlas_job as read_bias_items with:
    input:
        stamped(
            "read_bias_items",
            lambda job: DEBIAS.item_settings(),
            lambda job: data_paths(file for files in DEBIAS.benchmarks.values() for file in files),
        ),
    output:
        table="resources/datasets/bias_items.parquet",
        counts="resources/datasets/bias_items.json",
    log:
        "results/logs/read_bias_items.log",
    benchmark:
        "results/benchmarks/read_bias_items.tsv"
    priority: 1
    conda:
        "../../envs/references.yaml"


use rule conceptatlas_job as read_sentences with:
    input:
        stamped(
            "read_sentences",
            lambda job: DEBIAS.sentence_settings(),
            lambda job: data_paths(DEBIAS.texts.values()),
        ),
    output:
        sentences="resources/datasets/sentences-{task}.parquet",
        counts="resources/datasets/sentences-{task}.json",
    log:
        "results/logs/read_sentences/{task}.log",
    benchmark:
        "results/benchmarks/read_sentences/{task}.tsv"
    priority: 1
    conda:
        "../../envs/references.yaml"


use rule conceptatlas_job as choose_tokens with:
    input:
        stamped("choose_tokens", lambda job: job.experiment.only("model", "groups")),
        unpack(per_job(selection_inputs)),
        model=of_its_model(CLUSTERED),
    output:
        table="results/debias/{experiment}/tokens.parquet",
        listing="results/debias/{experiment}/tokens.csv",
    log:
        "results/logs/choose_tokens/{experiment}.log",
    benchmark:
        "results/benchmarks/choose_tokens/{experiment}.tsv"
    priority: 1
    conda:
        "../../envs/models.yaml"


use rule conceptatlas_job as make_patches with:
    input:
        stamped("make_patches", patch_settings),
        model=of_its_model(CLUSTERED),
        chosen=rules.choose_tokens.output.table,
    output:
        patches=PATCHES,
    log:
        "results/logs/make_patches/{experiment}/{edit}.log",
    benchmark:
        "results/benchmarks/make_patches/{experiment}/{edit}.tsv"
    wildcard_constraints:
        **methods_that(learn=False),
    priority: 1


use rule conceptatlas_model_job as learn_patches with:
    input:
        stamped("learn_patches", lambda job: whole_source(job) | patch_settings(job), whole_files),
        download=per_job(whole_download),
        model=of_its_model(CLUSTERED),
        chosen=rules.choose_tokens.output.table,
    output:
        patches=PATCHES,
    log:
        "results/logs/learn_patches/{experiment}/{edit}.log",
    benchmark:
        "results/benchmarks/learn_patches/{experiment}/{edit}.tsv"
    wildcard_constraints:
        **methods_that(learn=True),
    priority: 1


use rule conceptatlas_job as export_model with:
    input:
        stamped("export_model", lambda job: export_settings(job) | patch_settings(job), whole_files),
        download=per_job(whole_download),
        patches=PATCHES,
    output:
        record=f"results/debias/{{experiment}}/models/{{edit}}/{RECORD}",
    log:
        "results/logs/export_model/{experiment}/{edit}.log",
    benchmark:
        "results/benchmarks/export_model/{experiment}/{edit}.tsv"
    conda:
        "../../envs/models.yaml"


# Once for all experiments.
use rule conceptatlas_model_job as score_unedited with:
    input:
        stamped(
            "score_unedited",
            lambda job: whole_source(job) | {"scoring": DEBIAS.scoring},
            whole_files,
        ),
        download=per_job(whole_download),
        bias_items=rules.read_bias_items.output.table,
    output:
        answers="results/models/{model}/runs/unedited/answers.parquet",
        states="results/models/{model}/work/bias_states.npy",
    log:
        "results/logs/score_unedited/{model}.log",
    benchmark:
        "results/benchmarks/score_unedited/{model}.tsv"


use rule conceptatlas_model_job as score_patches with:
    input:
        stamped(
            "score_patches",
            lambda job: export_settings(job)
            | {"scoring": DEBIAS.scoring, "edit": job.edit._asdict()},
            whole_files,
        ),
        download=per_job(whole_download),
        bias_items=rules.read_bias_items.output.table,
        patches=PATCHES,
        states=of_its_model(rules.score_unedited.output.states),
    output:
        answers="results/debias/{experiment}/answers/{edit}.parquet",
    log:
        "results/logs/score_patches/{experiment}/{edit}.log",
    benchmark:
        "results/benchmarks/score_patches/{experiment}/{edit}.tsv"


use rule conceptatlas_model_job as tune_tagger with:
    input:
        stamped(
            "tune_tagger",
            lambda job: whole_source(job) | DEBIAS.tuning_settings(job.run),
            whole_files,
        ),
        unpack(per_job(run_inputs)),
    output:
        weights="results/models/{model}/runs/{run}/tagger.safetensors",
    log:
        "results/logs/tune_tagger/{model}/{run}.log",
    benchmark:
        "results/benchmarks/tune_tagger/{model}/{run}.tsv"
    priority: 1


use rule conceptatlas_model_job as score_tuned with:
    input:
        stamped(
            "score_tuned",
            lambda job: whole_source(job) | DEBIAS.tuned_settings(job.run),
            whole_files,
        ),
        unpack(per_job(run_inputs)),
        bias_items=rules.read_bias_items.output.table,
        weights=rules.tune_tagger.output.weights,
    output:
        tags="results/models/{model}/runs/{run}/tags.parquet",
        answers="results/models/{model}/runs/{run}/answers.parquet",
    log:
        "results/logs/score_tuned/{model}/{run}.log",
    benchmark:
        "results/benchmarks/score_tuned/{model}/{run}.tsv"
    priority: 1


use rule conceptatlas_job as judge_experiment with:
    input:
        stamped(
            "judge_experiment",
            lambda job: {
                "outcome": DEBIAS.outcome_settings(job.experiment),
                "runs": [run.name for run in DEBIAS.runs_of(job.experiment)],
            },
        ),
        unpack(per_job(outcome_inputs)),
        bias_items=rules.read_bias_items.output.table,
        chosen=rules.choose_tokens.output.table,
    output:
        scores="results/debias/{experiment}/scores.parquet",
        answered="results/debias/{experiment}/items.parquet",
        verdicts="results/debias/{experiment}/verdicts.parquet",
        text="results/debias/{experiment}/verdict.txt",
        page_data="results/report/data/edits/{experiment}/edit.js",
        page_summary="results/debias/{experiment}/work/summary.json",
        figures=published("figures", "edits", "{experiment}", "Edit {experiment}"),
        tables=published("tables", "edits", "{experiment}", "Edit {experiment}"),
        bundle="results/report/data/files/edits/{experiment}.js",
    log:
        "results/logs/judge_experiment/{experiment}.log",
    benchmark:
        "results/benchmarks/judge_experiment/{experiment}.tsv"
    conda:
        "../../envs/report.yaml"


rule debias:
    input:
        or_warning("debias", debias_results()),
    localrule: True
