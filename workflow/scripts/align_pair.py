from conceptatlas.alignment.kept_searches import KeptSearches
from conceptatlas.alignment.overlap import align_pair
from conceptatlas.alignment.settings import AlignmentSettings
from conceptatlas.embeddings.table import open_embeddings
from conceptatlas.pipeline.steps import STEPS
from conceptatlas.search.backends import choose_backend
from job import Job


def main(job: Job) -> None:
    first, second = job.reads_all("first"), job.reads_all("second")
    kept = [KeptSearches(files[0], STEPS["align_pair"].version) for files in (first, second)]
    alignment = align_pair(
        open_embeddings(*first),
        open_embeddings(*second),
        (job.wildcards["first"], job.wildcards["second"]),
        AlignmentSettings.parse(job.settings),
        backend=choose_backend(job.backend),
        threads=job.threads,
        keepers=[searches.get for searches in kept],
    )
    job.write(scores=alignment.scores, tokens=alignment.tokens)
