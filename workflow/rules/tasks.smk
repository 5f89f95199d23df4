# What a model loses when concepts stand in for their tokens: its loss, and standard benchmarks.


use rule run_model as measure_loss with:
    input:
        unpack(per_job(weights_inputs)),
        model=of_its_model(CLUSTERED),
        text=per_job(lambda job: own_paths(text.file for text in job.tasks.text)),
        patches=per_job(lambda job: patch_files(job.tasks.edits.values())),
    output:
        loss="results/tasks/{task_study}/loss.parquet",
    params:
        settings=as_json(lambda job: source(job) | job.tasks.loss_settings()),


use rule read_data as read_benchmark with:
    input:
        files=per_job(lambda job: own_paths(job.tasks.splits[job.benchmark.task].values())),
    output:
        table="resources/datasets/tasks/{task_study}/{bench}.parquet",
        counts="resources/datasets/tasks/{task_study}/{bench}.json",
    params:
        settings=as_json(lambda job: job.tasks.example_settings(job.benchmark)),


use rule run_model as tune_task with:
    input:
        unpack(per_job(arm_inputs)),
        examples=rules.read_benchmark.output.table,
    output:
        predictions="results/tasks/{task_study}/runs/{bench}/{arm}/{seed}.parquet",
    params:
        settings=as_json(
            lambda job: source(job) | job.tasks.arm_settings(job.benchmark, job.wildcards["arm"])
        ),


use rule job as score_tasks with:
    input:
        unpack(per_job(scored_inputs)),
    output:
        runs="results/tasks/{task_study}/runs.parquet",
        scores="results/tasks/{task_study}/scores.parquet",
    conda:
        "../../envs/statistics.yaml"
    params:
        settings=as_json(lambda job: job.tasks.score_settings()),


rule tasks:
    input:
        tasks_outputs,
    localrule: True
