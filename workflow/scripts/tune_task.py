from conceptatlas.editing.apply import fitting_patch, write_rows
from conceptatlas.io.tables import with_provenance
from conceptatlas.lm.device import hardware
from conceptatlas.lm.settings import TrainingSettings
from conceptatlas.lm.training import remove_checkpoints
from conceptatlas.tasks.arms import distinct_rows, merging_patch
from conceptatlas.tasks.benchmarks import TASKS
from conceptatlas.tasks.task_model import TaskModel
from job import Job


def main(job: Job) -> None:
    settings, examples = job.settings, job.table("examples")
    task, arm, seed = job.wildcards["bench"], job.wildcards["arm"], int(job.wildcards["seed"])
    training = TrainingSettings.parse(settings["training"])
    tuned = TaskModel(job.model_folder(), TASKS[task], training, seed)
    table = tuned.model.table
    if settings["k"]:
        model = job.clustered()
        write_rows(table, merging_patch(tuned.model, model, arm, settings["k"], seed))
    for patches in job.tables("patches"):
        write_rows(table, fitting_patch(tuned.model, patches, "edit", seed))
    run = {"task": task, "arm": arm.replace("~", "/"), "seed": seed, "rows": distinct_rows(table)}
    checkpoints = job.writes("predictions").with_suffix(".checkpoints")
    tuned.tune(examples, settings["freeze_embeddings"], checkpoints)
    run["rows_after"] = distinct_rows(tuned.model.table)
    facts = {
        "settings": settings,
        "model": {"source": settings["source"], "revision": job.revision()},
        "run": run,
    }
    predictions = with_provenance(tuned.predict(examples), **facts, hardware=hardware())
    job.write(predictions=predictions)
    remove_checkpoints(checkpoints)
