from functools import partial

from conceptatlas.alignment.kept_searches import KeptSearches
from conceptatlas.alignment.overlap import align_pair, with_caseless
from conceptatlas.alignment.settings import AlignmentSettings
from conceptatlas.embeddings.table import open_embeddings
from conceptatlas.pipeline.steps import STEPS
from conceptatlas.search.backends import choose_backend
from job import Job


def main(job: Job) -> None:
    files = job.reads_all("first"), job.reads_all("second")
    first, second = (open_embeddings(*own) for own in files)
    align = partial(
        align_pair,
        first,
        second,
        (job.wildcards["first"], job.wildcards["second"]),
        backend=choose_backend(job.backend),
        threads=job.threads,
        keepers=[KeptSearches(own[0], STEPS["align_pair"].version).get for own in files],
    )
    exact = align(AlignmentSettings.parse(job.settings))
    alignment, caseless = with_caseless(exact, align, (first, second))
    job.write(scores=alignment.scores, tokens=alignment.tokens, caseless=caseless)
