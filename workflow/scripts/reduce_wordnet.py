from pathlib import Path

from conceptatlas.datasets.wordnet import wordnet_table
from conceptatlas.tables import write_table
from job import Job


def main(job: Job) -> None:
    write_table(wordnet_table(Path(job.settings["path"])), job.writes("table"))
