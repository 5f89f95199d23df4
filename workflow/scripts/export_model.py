from conceptatlas.editing.export import export_model
from conceptatlas.editing.patches import Patches
from job import Job


def main(job: Job) -> None:
    patches, target = Patches(job.table("patches")), job.fills(job.writes("record").parent)
    export_model(job.model_folder(), patches, job.settings["tied_output"], target)
