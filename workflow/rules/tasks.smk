wildcard_constraints:
    task_study="[^/]+",
    bench="[a-z0-9_]+",
    arm="[^/]+",
    seed="[0-9]+",


# Measure the language model's loss with each level's communities merged.
rule measure_loss:
    input:
        unpack(loss_inputs),
    output:
        loss="results/tasks/{task_study}/loss.parquet",
    log:
        "results/logs/measure_loss/{task_study}.log",
    benchmark:
        "results/benchmarks/measure_loss/{task_study}.tsv"
    conda:
        model_environment("measure_loss")
    threads: MANY_THREADS
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("measure_loss", loss_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Read one task's examples. Their text stays outside results/, as their licences may ask.
rule read_benchmark:
    input:
        files=benchmark_inputs,
    output:
        table="resources/datasets/tasks/{task_study}/{bench}.parquet",
        counts="resources/datasets/tasks/{task_study}/{bench}.json",
    log:
        "results/logs/read_benchmark/{task_study}/{bench}.log",
    benchmark:
        "results/benchmarks/read_benchmark/{task_study}/{bench}.tsv"
    conda:
        "../../envs/references.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("read_benchmark", benchmark_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Fine-tune one arm on one task with one seed, and predict the development set.
rule tune_task:
    input:
        unpack(arm_inputs),
        examples=rules.read_benchmark.output.table,
    output:
        predictions="results/tasks/{task_study}/runs/{bench}/{arm}/{seed}.parquet",
    log:
        "results/logs/tune_task/{task_study}/{bench}/{arm}/{seed}.log",
    benchmark:
        "results/benchmarks/tune_task/{task_study}/{bench}/{arm}/{seed}.tsv"
    conda:
        model_environment("tune_task")
    threads: MANY_THREADS
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("tune_task", arm_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Score every run, and give each arm's interval over seeds.
rule score_tasks:
    input:
        unpack(scored_inputs),
    output:
        runs="results/tasks/{task_study}/runs.parquet",
        scores="results/tasks/{task_study}/scores.parquet",
    log:
        "results/logs/score_tasks/{task_study}.log",
    benchmark:
        "results/benchmarks/score_tasks/{task_study}.tsv"
    conda:
        "../../envs/statistics.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("score_tasks", scored_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"
