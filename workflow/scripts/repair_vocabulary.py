from conceptatlas.health.repair import repair_model
from conceptatlas.lm.model import Model
from job import Job


def main(job: Job) -> None:
    model = Model.as_stored(job.model_folder())
    repair_model(model, job.table("suspects"), job.fills(job.writes("record").parent))
