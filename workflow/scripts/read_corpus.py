import pyarrow.compute as pc

from conceptatlas.datasets.corpus import corpus_table
from conceptatlas.layers.occurrences import choose_occurrences
from conceptatlas.layers.settings import SamplingSettings
from conceptatlas.tables import write_table
from job import Job


def main(job: Job) -> None:
    sampling = SamplingSettings.parse(job.settings["sampling"])
    corpus = corpus_table("corpus", job.settings["files"], sampling.max_sentences)
    occurrences = choose_occurrences(corpus, sampling)
    write_table(corpus, job.writes("corpus"))
    write_table(occurrences, job.writes("occurrences"))
    job.write_counts(words=len(pc.list_flatten(corpus["words"])), occurrences=len(occurrences))
