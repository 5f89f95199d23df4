from conceptatlas.layers.clustering import find_concepts
from conceptatlas.layers.concepts import derived
from conceptatlas.layers.settings import ClusterSettings
from conceptatlas.layers.vector_files import open_vectors
from job import Job


def main(job: Job) -> None:
    settings, vectors = (
        ClusterSettings.parse(job.settings),
        open_vectors(job.reads("vectors").parent),
    )
    corpus, occurrences, extracted = job.tables("corpus", "occurrences", "vectors")
    tables = find_concepts(vectors, corpus, occurrences, settings, job.threads)
    for name, table in tables.items():
        job.write(**{name: derived(table, extracted, **settings.plain())})
