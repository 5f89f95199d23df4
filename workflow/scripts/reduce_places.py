from conceptatlas.datasets.places import place_table
from conceptatlas.tables import write_table
from job import Job


def main(job: Job) -> None:
    write_table(place_table(), job.writes("table"))
