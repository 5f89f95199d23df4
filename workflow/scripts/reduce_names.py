from conceptatlas.datasets.names import name_table
from conceptatlas.tables import write_table
from job import Job


def main(job: Job) -> None:
    write_table(name_table(job.wildcards["source"]), job.writes("table"))
