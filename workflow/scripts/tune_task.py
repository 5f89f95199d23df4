import shutil

from conceptatlas.datasets.task_list import TASKS
from conceptatlas.editing.apply import fitting_patch, write_rows
from conceptatlas.embeddings.pretrained import hardware
from conceptatlas.evaluation.subject import Subject
from conceptatlas.tables import read_table, with_provenance, write_table
from conceptatlas.tasks.settings import TrainingSettings
from conceptatlas.tasks.suite.arms import distinct_rows, merging_patch
from conceptatlas.tasks.suite.task_model import TaskModel
from job import Job


def main(job: Job) -> None:
    settings, examples = job.settings, read_table(job.reads("examples"))
    task, arm, seed = job.wildcards["bench"], job.wildcards["arm"], int(job.wildcards["seed"])
    training = TrainingSettings.parse(settings["training"])
    tuned = TaskModel(job.model_folder(settings["source"]), TASKS[task], training, seed)
    table = tuned.model.get_input_embeddings().weight
    if settings["k"]:
        model = Subject.open(*job.reads_all("model"))
        write_rows(table, merging_patch(tuned.model, model, arm, settings["k"], seed))
    for patches in map(read_table, job.reads_all("patches")):
        write_rows(table, fitting_patch(tuned.model, patches, "edit", seed))
    run = {"task": task, "arm": arm.replace("~", "/"), "seed": seed, "rows": distinct_rows(table)}
    checkpoints = job.writes("predictions").with_suffix(".checkpoints")
    tuned.tune(examples, settings["freeze_embeddings"], checkpoints)
    run["rows_after"] = distinct_rows(tuned.model.get_input_embeddings().weight)
    facts = {"settings": settings, "model": job.model_facts(settings["source"]), "run": run}
    predictions = with_provenance(tuned.predict(examples), **facts, hardware=hardware())
    write_table(predictions, job.writes("predictions"))
    shutil.rmtree(checkpoints, ignore_errors=True)
