import numpy as np

from conceptatlas.communities.tree import open_hierarchy
from conceptatlas.embeddings.table import shared_ids
from conceptatlas.evaluation.matching import match_communities
from conceptatlas.evaluation.partitions import Partitions
from conceptatlas.evaluation.settings import NullSettings
from job import Job


def main(job: Job) -> None:
    models = {
        job.wildcards[side]: Partitions.of(open_hierarchy(*job.reads_all(f"{side}_hierarchy")))
        for side in ("first", "second")
    }
    shared = shared_ids(*job.tables("tokens"))
    reseeded = [*map(np.load, job.reads_all("reseeded"))]
    rates, matches = match_communities(models, shared, NullSettings.parse(job.settings), reseeded)
    job.write(rates=rates, matches=matches)
