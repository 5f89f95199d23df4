from conceptatlas.editing.apply import fitting_patch, write_rows
from conceptatlas.embeddings.pretrained import hardware
from conceptatlas.layers.extraction import Extractor
from conceptatlas.layers.settings import ExtractionSettings
from conceptatlas.layers.vector_files import write_vectors
from conceptatlas.tables import provenance, read_table
from job import Job


def main(job: Job) -> None:
    settings = ExtractionSettings.parse(job.settings["extraction"])
    folder, occurrences = (
        job.model_folder(job.settings["source"]),
        read_table(job.reads("occurrences")),
    )
    extractor = Extractor(folder, settings)
    for patches in map(read_table, job.reads_all("patches")):
        patch = fitting_patch(extractor.model, patches, "edit", 0)
        write_rows(extractor.model.get_input_embeddings().weight, patch)
    sentences, facts = read_table(job.reads("corpus"))["words"].to_pylist(), provenance(occurrences)
    facts["settings"] |= settings.plain() | {"variant": job.wildcards["variant"]}
    facts |= {"model": job.model_facts(job.settings["source"]), "hardware": hardware()}
    batches = extractor.batches(sentences, occurrences)
    write_vectors(batches, len(occurrences), job.writes("vectors"), **facts)
