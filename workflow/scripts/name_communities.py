from conceptatlas.evaluation.naming import name_table
from job import Job


def main(job: Job) -> None:
    job.write(names=name_table(job.clustered(), *job.tables("precision", "carriers")))
