import pyarrow.compute as pc

from conceptatlas.datasets.catalogue import DataFile
from conceptatlas.scoring.task_tables import task_table
from job import Job


def main(job: Job) -> None:
    files = {split: DataFile(*record) for split, record in job.settings["files"].items()}
    table = task_table(job.wildcards["bench"], files, job.settings["most"])
    job.write(table=table)
    lengths = (pc.sum(pc.utf8_length(table[text])).as_py() or 0 for text in ("first", "second"))
    job.write_json("counts", {"examples": len(table), "characters": sum(lengths)})
