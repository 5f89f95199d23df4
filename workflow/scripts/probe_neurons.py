import pyarrow as pa

from conceptatlas.layers.concepts import derived
from conceptatlas.layers.neurons import probe_neurons
from conceptatlas.layers.probe_targets import probe_target
from conceptatlas.layers.settings import Probe
from conceptatlas.layers.vector_files import open_vectors
from job import Job


def main(job: Job) -> None:
    occurrences, members = job.tables("occurrences", "members")
    labels = job.table("labels")
    probes = [*map(Probe.parse, job.settings["probes"])]
    vectors = open_vectors(job.reads("vectors"))
    targets = [probe_target(probe, occurrences, members, labels) for probe in probes]
    found = [
        probe_neurons(*pair, vectors, occurrences) for pair in zip(probes, targets, strict=True)
    ]
    for name, tables in zip(("counts", "ranking"), zip(*found, strict=True), strict=True):
        job.write(**{name: derived(pa.concat_tables(tables), members, **job.settings)})
