from conceptatlas.layers.run import probe
from conceptatlas.layers.settings import Probe
from conceptatlas.layers.vector_files import open_vectors
from job import Job


def main(job: Job) -> None:
    probes = [*map(Probe.parse, job.settings["neurons"])]
    vectors = open_vectors(job.reads("vectors").parent)
    members, occurrences = job.tables("members", "occurrences")
    counts, ranking = probe(probes, vectors, members, occurrences, job.table("labels"))
    job.write(counts=counts, ranking=ranking)
