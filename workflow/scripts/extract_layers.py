from conceptatlas.layers.run import extract
from conceptatlas.layers.settings import ExtractionSettings
from job import Job


def main(job: Job) -> None:
    corpus, occurrences = job.tables("corpus", "occurrences")
    extract(
        job.model_folder(),
        corpus,
        occurrences,
        job.table("patches"),
        ExtractionSettings.parse(job.settings["extraction"]),
        variant=job.wildcards["variant"],
        model_facts=job.model_facts(),
        target=job.fills(job.writes("vectors").parent),
    )
