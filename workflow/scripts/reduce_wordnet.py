from pathlib import Path

from conceptatlas.datasets.wordnet import wordnet_table
from job import Job


def main(job: Job) -> None:
    job.write(table=wordnet_table(Path(job.settings["path"])))
