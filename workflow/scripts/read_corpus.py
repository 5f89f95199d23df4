import pyarrow.compute as pc

from conceptatlas.datasets.corpus import corpus_table
from conceptatlas.layers.occurrences import choose_occurrences
from conceptatlas.layers.settings import SamplingSettings
from job import Job


def main(job: Job) -> None:
    sampling = SamplingSettings.parse(job.settings["sampling"])
    corpus = corpus_table("corpus", job.settings["files"], sampling.max_sentences)
    occurrences = choose_occurrences(corpus, sampling)
    job.write(corpus=corpus, occurrences=occurrences)
    job.write_json(
        "counts", {"words": len(pc.list_flatten(corpus["words"])), "occurrences": len(occurrences)}
    )
