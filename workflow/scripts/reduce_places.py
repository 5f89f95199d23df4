from conceptatlas.datasets.places import place_table
from job import Job


def main(job: Job) -> None:
    job.write(table=place_table())
