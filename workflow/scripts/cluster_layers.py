from conceptatlas.layers.clustering import find_concepts
from conceptatlas.layers.concepts import derived
from conceptatlas.layers.settings import ClusterSettings
from conceptatlas.layers.vector_files import open_vectors, read_tokens
from job import Job


def main(job: Job) -> None:
    settings, folder = ClusterSettings.parse(job.settings), job.reads("vectors")
    corpus, occurrences = job.tables("corpus", "occurrences")
    tables = find_concepts(open_vectors(folder), corpus, occurrences, settings, job.threads)
    for name, table in tables.items():
        job.write(**{name: derived(table, read_tokens(folder), **settings.plain())})
