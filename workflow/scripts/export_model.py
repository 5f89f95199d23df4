from conceptatlas.editing.export import export_model
from conceptatlas.editing.patches import Patches
from job import Job


def main(job: Job) -> None:
    source, patches = job.model_folder(), job.table("patches")
    export_model(source, Patches(patches), job.settings["tied_output"], job.writes("record").parent)
