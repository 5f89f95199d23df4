from conceptatlas.communities.tree import open_hierarchy
from conceptatlas.embeddings.matching import shared_ids
from conceptatlas.evaluation.matching import match_communities
from conceptatlas.evaluation.partitions import Partitions
from conceptatlas.evaluation.settings import NullSettings
from conceptatlas.tables import read_table, write_table
from job import Job


def main(job: Job) -> None:
    models = {
        job.wildcards[side]: Partitions.of(open_hierarchy(*job.reads_all(f"{side}_hierarchy")))
        for side in ("first", "second")
    }
    shared = shared_ids(*map(read_table, job.reads_all("tokens")))
    rates, matches = match_communities(models, shared, NullSettings.parse(job.settings))
    write_table(rates, job.writes("rates"))
    write_table(matches, job.writes("matches"))
