from conceptatlas.datasets.names import name_table
from job import Job


def main(job: Job) -> None:
    job.write(table=name_table(job.wildcards["source"]))
