import numpy as np

from conceptatlas.communities.fuzzy import load_graph
from conceptatlas.communities.runs import descend, find_levels
from conceptatlas.communities.settings import HierarchySettings
from conceptatlas.communities.tree import tabulate
from conceptatlas.io.tables import write_table
from conceptatlas.search.neighbours import load_approximation
from conceptatlas.search.ranking import unit_rows
from job import Job


def main(job: Job) -> None:
    settings = HierarchySettings.parse(job.settings)
    model = job.embeddings()
    unit = unit_rows(model.vectors, model.kept_ids)
    if settings.consensus_runs:
        levels = find_levels(unit, load_graph(job.reads("start")), settings, threads=job.threads)
    else:
        levels = descend(unit, np.load(job.reads("start")), settings, threads=job.threads)
    approximation = next(map(load_approximation, job.reads_all("approximate")), None)
    hierarchy = tabulate(levels, model.kept_ids, settings, model.provenance, approximation)
    for table, path in zip(
        (hierarchy.communities, hierarchy.tree), job.writes_all("hierarchy"), strict=True
    ):
        write_table(table, path)
    first, last = (len(np.unique(labels)) for labels in (levels[0], levels[-1]))
    job.findings.append(
        f"{job.wildcards['model']}: {len(unit):,} tokens form {first:,} communities at "
        f"k = {settings.k[0]}" + f", and {last:,} at k = {settings.k[-1]}" * (len(levels) > 1) + "."
    )
