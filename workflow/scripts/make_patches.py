from conceptatlas.editing.arms import make_patches
from conceptatlas.editing.settings import Edit, MethodOptions
from conceptatlas.evaluation.subject import Subject
from conceptatlas.tables import read_table, write_table
from job import Job


def main(job: Job) -> None:
    edit, options = Edit(*job.settings["edit"]), MethodOptions.parse(job.settings["options"])
    model, chosen = Subject.open(*job.reads_all("model")), read_table(job.reads("chosen"))
    write_table(make_patches(model, chosen, edit, options), job.writes("patches"))
