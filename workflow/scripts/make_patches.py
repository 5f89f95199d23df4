from conceptatlas.editing.arms import make_patches
from conceptatlas.editing.settings import Edit, MethodOptions
from conceptatlas.evaluation.clustered import ClusteredEmbeddings
from job import Job


def main(job: Job) -> None:
    edit, options = Edit(*job.settings["edit"]), MethodOptions.parse(job.settings["options"])
    model, chosen = ClusteredEmbeddings.open(*job.reads_all("model")), job.table("chosen")
    job.write(patches=make_patches(model, chosen, edit, options))
