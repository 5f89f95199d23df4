from pathlib import Path

from conceptatlas.evaluation.references import reference_table
from job import Job


def main(job: Job) -> None:
    wordnet = job.settings["wordnet"] and Path(job.settings["wordnet"])
    job.write(table=reference_table(job.wildcards["name"], wordnet))
