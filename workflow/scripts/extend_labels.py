from conceptatlas.datasets.corpus import corpus_table
from conceptatlas.layers.labelled import write_sentences
from conceptatlas.layers.run import extend_labels
from conceptatlas.layers.vector_files import open_vectors
from job import Job


def main(job: Job) -> None:
    text = corpus_table("text", job.settings["files"], job.settings["extension"]["max_sentences"])
    labels, members, occurrences = job.tables("labels", "members", "occurrences")
    vectors = open_vectors(job.reads("vectors").parent)
    tables = extend_labels(
        job.model_folder(), text, labels, vectors, members, occurrences, job.settings
    )
    job.write(**tables)
    write_sentences(text["words"].to_pylist(), tables["words"], job.writes("sentences"))
