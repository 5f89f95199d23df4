from conceptatlas.evaluation.naming import name_table
from job import Job


def main(job: Job) -> None:
    model = job.clustered()
    job.write(names=name_table(model, job.table("precision")))
