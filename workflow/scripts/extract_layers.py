from conceptatlas.editing.apply import fitting_patch, write_rows
from conceptatlas.io.tables import provenance
from conceptatlas.layers.extraction import Extractor
from conceptatlas.layers.settings import ExtractionSettings
from conceptatlas.layers.vector_files import write_vectors
from conceptatlas.lm.device import hardware
from job import Job


def main(job: Job) -> None:
    settings = ExtractionSettings.parse(job.settings["extraction"])
    extractor, occurrences = Extractor(job.model_folder(), settings), job.table("occurrences")
    for patches in job.tables("patches"):
        patch = fitting_patch(extractor.model, patches, "edit", 0)
        write_rows(extractor.model.table, patch)
    sentences, facts = job.table("corpus")["words"].to_pylist(), provenance(occurrences)
    facts["settings"] |= settings.plain() | {"variant": job.wildcards["variant"]}
    facts |= {
        "model": {"source": job.settings["source"], "revision": job.revision()},
        "hardware": hardware(),
    }
    batches = extractor.batches(sentences, occurrences)
    write_vectors(batches, len(occurrences), job.writes("vectors"), **facts)
