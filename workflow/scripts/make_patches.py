from conceptatlas.editing.arms import make_patches
from conceptatlas.editing.settings import Edit, MethodOptions
from job import Job


def main(job: Job) -> None:
    edit, options = Edit(*job.settings["edit"]), MethodOptions.parse(job.settings["options"])
    model, chosen = job.clustered(), job.table("chosen")
    job.write(patches=make_patches(model, chosen, edit, options))
