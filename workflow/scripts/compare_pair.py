import numpy as np

from conceptatlas.comparing.run import Checkpoint, compare_checkpoints
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.io.tables import read_table
from conceptatlas.search.neighbours import load_neighbours
from job import Job


def main(job: Job) -> None:
    def checkpoint(side: str) -> Checkpoint:
        *clustered, names, reseeded = job.reads_all(side)
        return Checkpoint(
            job.wildcards[side],
            ClusteredEmbeddings.open(*clustered),
            load_neighbours(*job.reads_all(f"{side}_neighbours")).indices,
            np.load(reseeded),
            read_table(names),
            job.tables(f"{side}_audit"),
        )

    found = compare_checkpoints(checkpoint("first"), checkpoint("second"))
    job.write(**vars(found))
    title = f"From {job.wildcards['first']} to {job.wildcards['second']}"
    job.findings.extend(f"{title}: {line}" for line in found.findings)
