# The inputs and settings of each job of a task study.

from conceptatlas.tasks.suite.terms import MERGING_ARMS


def task_plan(wildcards):
    return known("task study", wildcards.task_study, PLAN.tasks)


def benchmark_of(wildcards):
    return known("benchmark", wildcards.bench, task_plan(wildcards).benchmarks)


def split_files(wildcards):
    return task_plan(wildcards).splits[benchmark_of(wildcards).task]


def benchmark_inputs(wildcards):
    return data_inputs(*split_files(wildcards).values())(wildcards)


def benchmark_settings(wildcards):
    benchmark = benchmark_of(wildcards)
    return {
        "files": {split: record_of(file) for split, file in split_files(wildcards).items()},
        "most": {"train": benchmark.max_train, "dev": benchmark.max_dev},
    }


def arm_inputs(wildcards):
    plan = task_plan(wildcards)
    edit = known("arm", wildcards.arm, dict.fromkeys(plan.arms) | plan.edits)
    return weights_inputs(wildcards) | {
        "model": subject_inputs(wildcards) if wildcards.arm in MERGING_ARMS else [],
        "patches": [patch_file(*edit)] if edit else [],
    }


def arm_settings(wildcards):
    plan = task_plan(wildcards)
    return source_settings(wildcards) | {
        "training": plan.study.training_of(benchmark_of(wildcards)).plain(),
        "freeze_embeddings": plan.study.freeze_embeddings,
        "k": plan.k if wildcards.arm in MERGING_ARMS else None,
    }


def scored_inputs(wildcards):
    plan = task_plan(wildcards)
    each = {"task_study": wildcards.task_study, "bench": list(plan.benchmarks)}
    runs = each | {"arm": plan.arms, "seed": range(plan.study.seeds)}
    return {
        "examples": expand(rules.read_benchmark.output.table, **each),
        "runs": expand(rules.tune_task.output.predictions, **runs),
    }


def scored_settings(wildcards):
    plan = task_plan(wildcards)
    training = {task: plan.study.training_of(at).plain() for task, at in plan.benchmarks.items()}
    own = plan.study.model_dump(include={"model", "freeze_embeddings", "seeds"})
    return own | {"k": plan.k, "training": training}


def loss_inputs(wildcards):
    plan = task_plan(wildcards)
    return weights_inputs(wildcards) | {
        "text": data_inputs(*(at.file for at in plan.text))(wildcards),
        "model": subject_inputs(wildcards),
        "patches": [patch_file(*edit) for edit in plan.edits.values()],
    }


def loss_settings(wildcards):
    plan = task_plan(wildcards)
    return source_settings(wildcards) | {
        "files": [at.plain() for at in plan.text],
        "max_sentences": plan.study.max_sentences,
        "edits": ["/".join(edit) for edit in plan.edits.values()],
    }


def loss_output(wildcards):
    has_text = bool(task_plan(wildcards).text)
    return expand(rules.measure_loss.output.loss, task_study=[wildcards.task_study] * has_text)


def tasks_outputs(wildcards):
    warn_if_idle("tasks", PLAN.tasks)
    with_text = [name for name, plan in PLAN.tasks.items() if plan.text]
    yield from expand(rules.score_tasks.output, task_study=PLAN.tasks)
    yield from expand(rules.measure_loss.output, task_study=with_text)
