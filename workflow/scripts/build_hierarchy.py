import numpy as np

from conceptatlas.communities.graph_files import load_graph
from conceptatlas.communities.levels import descend
from conceptatlas.communities.runs import find_levels
from conceptatlas.communities.settings import HierarchySettings
from conceptatlas.communities.tree import tabulate
from conceptatlas.embeddings.table import open_embeddings
from conceptatlas.search.neighbours import load_approximation
from conceptatlas.search.ranking import unit_rows
from conceptatlas.tables import write_table
from job import Job


def main(job: Job) -> None:
    settings = HierarchySettings.parse(job.settings)
    model = open_embeddings(job.reads("vectors"), job.reads("tokens"))
    unit = unit_rows(model.vectors, model.kept_ids)
    if settings.consensus_runs:
        levels = find_levels(unit, load_graph(job.reads("start")), settings, threads=job.threads)
    else:
        levels = descend(unit, np.load(job.reads("start")), settings, threads=job.threads)
    approximation = next(map(load_approximation, job.reads_all("approximate")), None)
    hierarchy = tabulate(levels, model.kept_ids, settings, model.provenance, approximation)
    write_table(hierarchy.communities, job.writes("communities"))
    write_table(hierarchy.tree, job.writes("tree"))
