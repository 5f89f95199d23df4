from conceptatlas.health.repair import repair_model
from conceptatlas.lm.model import Model
from job import Job


def main(job: Job) -> None:
    source = job.model_folder()
    repair_model(Model.as_stored(source), source, job.table("suspects"), job.writes("folder"))
