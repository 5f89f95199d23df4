from conceptatlas.alignment.overlap import align_pair
from conceptatlas.alignment.settings import AlignmentSettings
from conceptatlas.embeddings.table import open_embeddings
from conceptatlas.search.backends import choose_backend
from conceptatlas.tables import write_table
from job import Job


def main(job: Job) -> None:
    alignment = align_pair(
        open_embeddings(job.reads("first_vectors"), job.reads("first_tokens")),
        open_embeddings(job.reads("second_vectors"), job.reads("second_tokens")),
        (job.wildcards["first"], job.wildcards["second"]),
        AlignmentSettings.parse(job.settings),
        backend=choose_backend(job.backend),
        threads=job.threads,
    )
    write_table(alignment.scores, job.writes("scores"))
    write_table(alignment.tokens, job.writes("tokens"))
