wildcard_constraints:
    experiment="[^/]+",
    edit="[^/]+",
    run="[^/]+~[0-9]+",
    task="pos|ner",


# Fetch one file of a data set. Local, since compute nodes are often offline.
rule download_dataset:
    output:
        file="resources/datasets/downloads/{name}",
    log:
        "results/logs/download_dataset/{name}.log",
    benchmark:
        "results/benchmarks/download_dataset/{name}.tsv"
    localrule: True
    conda:
        "../../envs/download.yaml"
    threads: 1
    resources:
        mem_mb=1500,
    params:
        task=task("download_dataset", dataset_download_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Read BBQ and CrowS-Pairs. Their text stays outside results/, as their licences may ask.
rule read_bias_items:
    input:
        files=data_inputs(*DEBIAS.bbq, DEBIAS.crows_pairs),
    output:
        table="resources/datasets/bias_items.parquet",
        counts="resources/datasets/bias_items.json",
    log:
        "results/logs/read_bias_items.log",
    benchmark:
        "results/benchmarks/read_bias_items.tsv"
    conda:
        "../../envs/references.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("read_bias_items", bias_item_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Read the sentences that a tagger is tuned and tested on.
rule read_sentences:
    input:
        files=data_inputs(*DEBIAS.texts.values()),
    output:
        sentences="resources/datasets/sentences-{task}.parquet",
        counts="resources/datasets/sentences-{task}.json",
    log:
        "results/logs/read_sentences/{task}.log",
    benchmark:
        "results/benchmarks/read_sentences/{task}.tsv"
    conda:
        "../../envs/references.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("read_sentences", sentence_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Write down the tokens of an experiment's groups.
rule choose_tokens:
    input:
        model=subject_inputs,
        precision=precision_input,
    output:
        table="results/debias/{experiment}/tokens.parquet",
        listing="results/debias/{experiment}/tokens.csv",
    log:
        "results/logs/choose_tokens/{experiment}.log",
    benchmark:
        "results/benchmarks/choose_tokens/{experiment}.tsv"
    conda:
        "../../envs/communities.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("choose_tokens", choice_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Make one edit and its controls, for every seed.
rule make_patches:
    input:
        model=subject_inputs,
        chosen=rules.choose_tokens.output.table,
    output:
        patches="results/debias/{experiment}/patches/{edit}.parquet",
    log:
        "results/logs/make_patches/{experiment}/{edit}.log",
    benchmark:
        "results/benchmarks/make_patches/{experiment}/{edit}.tsv"
    conda:
        "../../envs/communities.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("make_patches", patch_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Write the edited model as a folder for from_pretrained.
rule export_model:
    input:
        unpack(weights_inputs),
        patches=rules.make_patches.output.patches,
    output:
        folder=directory("results/debias/{experiment}/models/{edit}"),
    log:
        "results/logs/export_model/{experiment}/{edit}.log",
    benchmark:
        "results/benchmarks/export_model/{experiment}/{edit}.tsv"
    conda:
        "../../envs/models.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("export_model", export_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Put the bias items to the unedited model, once for all experiments.
rule score_unedited:
    input:
        unpack(weights_inputs),
        bias_items=rules.read_bias_items.output.table,
    output:
        answers="results/models/{model}/runs/unedited/answers.parquet",
        states="results/models/{model}/work/bias_states.npy",
    log:
        "results/logs/score_unedited/{model}.log",
    benchmark:
        "results/benchmarks/score_unedited/{model}.tsv"
    conda:
        model_environment("score_unedited")
    threads: MANY_THREADS
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("score_unedited", unedited_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Put them to every arm and seed of one edit.
rule score_edit:
    input:
        unpack(weights_inputs),
        bias_items=rules.read_bias_items.output.table,
        patches=rules.make_patches.output.patches,
        states=lambda wildcards: expand(
            rules.score_unedited.output.states, model=runner_of(wildcards).name
        ),
    output:
        answers="results/debias/{experiment}/answers/{edit}.parquet",
    log:
        "results/logs/score_edit/{experiment}/{edit}.log",
    benchmark:
        "results/benchmarks/score_edit/{experiment}/{edit}.tsv"
    conda:
        model_environment("score_edit")
    threads: MANY_THREADS
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("score_edit", edit_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Fine-tune one variant of a model as a tagger.
rule tune_tagger:
    input:
        unpack(run_inputs),
    output:
        weights="results/models/{model}/runs/{run}/tagger.safetensors",
    log:
        "results/logs/tune_tagger/{model}/{run}.log",
    benchmark:
        "results/benchmarks/tune_tagger/{model}/{run}.tsv"
    conda:
        model_environment("tune_tagger")
    threads: MANY_THREADS
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("tune_tagger", tuning_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Tag the test sentences, and measure bias again.
rule score_tuned:
    input:
        unpack(run_inputs),
        bias_items=rules.read_bias_items.output.table,
        weights=rules.tune_tagger.output.weights,
    output:
        tags="results/models/{model}/runs/{run}/tags.parquet",
        answers="results/models/{model}/runs/{run}/answers.parquet",
    log:
        "results/logs/score_tuned/{model}/{run}.log",
    benchmark:
        "results/benchmarks/score_tuned/{model}/{run}.tsv"
    conda:
        model_environment("score_tuned")
    threads: MANY_THREADS
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("score_tuned", tuned_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Score every arm with intervals, and give the verdict.
rule judge_experiment:
    input:
        unpack(outcome_inputs),
        bias_items=rules.read_bias_items.output.table,
        chosen=rules.choose_tokens.output.table,
    output:
        scores="results/debias/{experiment}/scores.parquet",
        answered="results/debias/{experiment}/items.parquet",
        verdicts="results/debias/{experiment}/verdicts.parquet",
        text="results/debias/{experiment}/verdict.txt",
    log:
        "results/logs/judge_experiment/{experiment}.log",
    benchmark:
        "results/benchmarks/judge_experiment/{experiment}.tsv"
    conda:
        "../../envs/figures.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("judge_experiment", outcome_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"
