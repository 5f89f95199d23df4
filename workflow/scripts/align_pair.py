from conceptatlas.alignment.kept_searches import KeptSearches
from conceptatlas.alignment.overlap import align_pair
from conceptatlas.alignment.settings import AlignmentSettings
from conceptatlas.embeddings.table import open_embeddings
from conceptatlas.search.backends import choose_backend
from conceptatlas.tables import write_table
from job import Job


def main(job: Job) -> None:
    kept = [KeptSearches(job.reads(f"{side}_vectors"), job.code) for side in ("first", "second")]
    alignment = align_pair(
        open_embeddings(job.reads("first_vectors"), job.reads("first_tokens")),
        open_embeddings(job.reads("second_vectors"), job.reads("second_tokens")),
        (job.wildcards["first"], job.wildcards["second"]),
        AlignmentSettings.parse(job.settings),
        backend=choose_backend(job.backend),
        threads=job.threads,
        keepers=[searches.get for searches in kept],
    )
    write_table(alignment.scores, job.writes("scores"))
    write_table(alignment.tokens, job.writes("tokens"))
