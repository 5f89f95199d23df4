# What a model loses when concepts stand in for their tokens: its loss, and standard benchmarks.


use rule conceptatlas_model_job as measure_loss with:
    input:
        stamped(
            "measure_loss",
            lambda job: whole_source(job) | job.tasks.loss_settings(),
            lambda job: whole_files(job) + data_paths(text.file for text in job.tasks.text),
        ),
        download=per_job(whole_download),
        model=of_its_model(CLUSTERED),
        patches=per_job(lambda job: patch_files(job.tasks.edits.values())),
    output:
        loss=LOSS,
    log:
        "results/logs/measure_loss/{task_study}.log",
    benchmark:
        "results/benchmarks/measure_loss/{task_study}.tsv"


use rule conceptatlas_job as read_benchmark with:
    input:
        stamped(
            "read_benchmark",
            lambda job: job.tasks.example_settings(job.benchmark),
            lambda job: data_paths(job.tasks.splits[job.benchmark.task].values()),
        ),
    output:
        table="resources/datasets/tasks/{task_study}/{bench}.parquet",
        counts="resources/datasets/tasks/{task_study}/{bench}.json",
    log:
        "results/logs/read_benchmark/{task_study}/{bench}.log",
    benchmark:
        "results/benchmarks/read_benchmark/{task_study}/{bench}.tsv"
    conda:
        "../../envs/references.yaml"


use rule conceptatlas_model_job as tune_task with:
    input:
        stamped(
            "tune_task",
            lambda job: whole_source(job)
            | job.tasks.arm_settings(job.benchmark, job.wildcards["arm"]),
            whole_files,
        ),
        unpack(per_job(arm_inputs)),
        examples=rules.read_benchmark.output.table,
    output:
        predictions="results/tasks/{task_study}/runs/{bench}/{arm}/{seed}.parquet",
    log:
        "results/logs/tune_task/{task_study}/{bench}/{arm}/{seed}.log",
    benchmark:
        "results/benchmarks/tune_task/{task_study}/{bench}/{arm}/{seed}.tsv"


use rule conceptatlas_job as score_tasks with:
    input:
        stamped(
            "score_tasks",
            scored_settings,
            hints=switched_off(measure_loss=lambda job: not job.tasks.text),
        ),
        unpack(per_job(scored_inputs)),
    output:
        runs="results/tasks/{task_study}/runs.parquet",
        scores="results/tasks/{task_study}/scores.parquet",
        page_data="results/report/data/tasks/{task_study}/study.js",
        page_summary="results/tasks/{task_study}/work/summary.json",
        figures=published("figures", "tasks", "{task_study}", "Tasks of {task_study}"),
        tables=published("tables", "tasks", "{task_study}", "Tasks of {task_study}"),
        bundle="results/report/data/files/tasks/{task_study}.js",
    log:
        "results/logs/score_tasks/{task_study}.log",
    benchmark:
        "results/benchmarks/score_tasks/{task_study}.tsv"
    conda:
        "../../envs/report.yaml"


rule tasks:
    input:
        or_warning("tasks", tasks_results()),
    localrule: True
