from conceptatlas.alignment.summary import write_comparison
from job import Job


def main(job: Job) -> None:
    scores = job.table("scores")
    write_comparison(scores, job.settings["published"], job.writes("comparison"))
