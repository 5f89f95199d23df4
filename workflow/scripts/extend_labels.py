from conceptatlas.datasets.corpus import corpus_table
from conceptatlas.io.tables import provenance
from conceptatlas.layers.concepts import derived, labels_by_layer
from conceptatlas.layers.extension import classifiers_for, labelled_words, quality_table
from conceptatlas.layers.extraction import Extractor
from conceptatlas.layers.labelled import label_hierarchy, write_sentences
from conceptatlas.layers.occurrences import every_occurrence
from conceptatlas.layers.settings import ExtractionSettings
from conceptatlas.layers.vector_files import open_vectors
from job import Job


def main(job: Job) -> None:
    options = job.settings["extension"]
    text = corpus_table("text", job.settings["files"], options["max_sentences"])
    labels, members, known = job.tables("labels", "members", "occurrences")
    vectors, concepts = open_vectors(job.reads("vectors")), labels_by_layer(members)
    classifiers = classifiers_for(
        labels, vectors, concepts, known, options["confidence"], options["seed"]
    )
    settings = ExtractionSettings.parse(
        job.settings["extraction"] | {"layers": [*classifiers] or None}
    )
    extractor = Extractor(job.model_folder(), settings)
    sentences, occurrences = text["words"].to_pylist(), every_occurrence(text)
    batches = extractor.batches(sentences, occurrences) if classifiers else ()
    words = labelled_words(classifiers, batches, occurrences)
    tables = {
        "words": words,
        "hierarchy": label_hierarchy(labels, words),
        "quality": quality_table(classifiers),
    }
    for name, table in tables.items():
        extension = options | {"data": provenance(text)["data"]}
        job.write(**{name: derived(table, labels, extend=extension)})
    write_sentences(sentences, words, job.writes("sentences"))
