# Editing a concept, and measuring bias and damage beside the controls.
# The data sets' text stays outside results/, as their licences may ask.


# All that a model needs to run, at the same commit as its table.
use rule download_to_run as download_weights with:
    output:
        location="resources/hub/whole/{model}.txt",
    params:
        settings=as_json(lambda job: download_settings(job, to_run=True)),


use rule download as download_dataset with:
    output:
        file="resources/datasets/downloads/{name}",
    params:
        settings=as_json(dataset_settings),


use rule read_data as read_bias_items with:
    input:
        files=[own_paths(files) for files in DEBIAS.benchmarks.values()],
    output:
        table="resources/datasets/bias_items.parquet",
        counts="resources/datasets/bias_items.json",
    params:
        settings=as_json(lambda job: DEBIAS.item_settings()),


use rule read_data as read_sentences with:
    input:
        files=own_paths(DEBIAS.texts.values()),
    output:
        sentences="resources/datasets/sentences-{task}.parquet",
        counts="resources/datasets/sentences-{task}.json",
    params:
        settings=as_json(lambda job: DEBIAS.sentence_settings()),


use rule read_model as choose_tokens with:
    input:
        model=of_its_model(CLUSTERED),
        precision=branch(
            per_job(lambda job: any(group.labels for group in job.experiment.groups)),
            of_its_model(PRECISION),
        ),
        confidence=branch(
            per_job(lambda job: any(group.core for group in job.experiment.groups)),
            of_its_model(CONFIDENCE),
        ),
    output:
        table="results/debias/{experiment}/tokens.parquet",
        listing="results/debias/{experiment}/tokens.csv",
    params:
        settings=as_json(lambda job: job.experiment.only("model", "groups")),


use rule job as make_patches with:
    input:
        model=of_its_model(CLUSTERED),
        chosen=rules.choose_tokens.output.table,
    output:
        patches=PATCHES,
    wildcard_constraints:
        edit=methods_that(learn=False),
    params:
        settings=as_json(patch_settings),


use rule run_model as learn_patches with:
    input:
        unpack(per_job(weights_inputs)),
        model=of_its_model(CLUSTERED),
        chosen=rules.choose_tokens.output.table,
    output:
        patches=PATCHES,
    wildcard_constraints:
        edit=methods_that(learn=True),
    params:
        settings=as_json(lambda job: source(job) | patch_settings(job)),


use rule read_model as export_model with:
    input:
        unpack(per_job(weights_inputs)),
        patches=PATCHES,
    output:
        record=f"results/debias/{{experiment}}/models/{{edit}}/{RECORD}",
    params:
        settings=as_json(export_settings),


# Once for all experiments.
use rule run_model as score_unedited with:
    input:
        unpack(per_job(weights_inputs)),
        bias_items=rules.read_bias_items.output.table,
    output:
        answers="results/models/{model}/runs/unedited/answers.parquet",
        states="results/models/{model}/work/bias_states.npy",
    params:
        settings=as_json(lambda job: source(job) | {"scoring": DEBIAS.scoring}),


use rule run_model as score_edit with:
    input:
        unpack(per_job(weights_inputs)),
        bias_items=rules.read_bias_items.output.table,
        patches=PATCHES,
        states=of_its_model(rules.score_unedited.output.states),
    output:
        answers="results/debias/{experiment}/answers/{edit}.parquet",
    params:
        settings=as_json(
            lambda job: export_settings(job)
            | {"scoring": DEBIAS.scoring, "edit": job.edit._asdict()}
        ),


use rule run_model as tune_tagger with:
    input:
        unpack(per_job(run_inputs)),
    output:
        weights="results/models/{model}/runs/{run}/tagger.safetensors",
    params:
        settings=as_json(lambda job: source(job) | DEBIAS.tuning_settings(job.run)),


use rule run_model as score_tuned with:
    input:
        unpack(per_job(run_inputs)),
        bias_items=rules.read_bias_items.output.table,
        weights=rules.tune_tagger.output.weights,
    output:
        tags="results/models/{model}/runs/{run}/tags.parquet",
        answers="results/models/{model}/runs/{run}/answers.parquet",
    params:
        settings=as_json(lambda job: source(job) | DEBIAS.tuned_settings(job.run)),


use rule summarise as judge_experiment with:
    input:
        unpack(per_job(outcome_inputs)),
        bias_items=rules.read_bias_items.output.table,
        chosen=rules.choose_tokens.output.table,
    output:
        scores="results/debias/{experiment}/scores.parquet",
        answered="results/debias/{experiment}/items.parquet",
        verdicts="results/debias/{experiment}/verdicts.parquet",
        text="results/debias/{experiment}/verdict.txt",
    params:
        settings=as_json(lambda job: DEBIAS.outcome_settings(job.experiment)),


rule debias:
    input:
        debias_outputs,
    localrule: True
