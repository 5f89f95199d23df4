from conceptatlas.alignment.kept_searches import KeptSearches
from conceptatlas.alignment.run import align
from conceptatlas.alignment.settings import AlignmentSettings
from conceptatlas.embeddings.table import open_embeddings
from conceptatlas.pipeline.steps import STEPS
from conceptatlas.search.backends import choose_backend
from job import Job


def main(job: Job) -> None:
    models, keepers = {}, []
    for side in ("first", "second"):
        vectors, tokens = job.reads_all(side)
        models[job.wildcards[side]] = open_embeddings(vectors, tokens)
        keepers.append(KeptSearches(vectors, STEPS["align_pair"].version).get)
    settings, backend = AlignmentSettings.parse(job.settings), choose_backend(job.hints["backend"])
    alignment, caseless = align(models, settings, backend, job.threads, keepers)
    job.write(scores=alignment.scores, tokens=alignment.tokens, caseless=caseless)
