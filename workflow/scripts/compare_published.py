from conceptatlas.alignment.published import write_comparison
from conceptatlas.tables import read_table
from job import Job


def main(job: Job) -> None:
    scores = read_table(job.reads("scores"))
    write_comparison(scores, job.settings["published"], job.writes("comparison"))
