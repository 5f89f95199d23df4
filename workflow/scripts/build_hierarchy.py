from conceptatlas.communities.fuzzy import load_graph
from conceptatlas.communities.run import build_hierarchy, headline
from conceptatlas.communities.settings import HierarchySettings
from conceptatlas.io.tables import write_table
from conceptatlas.search.neighbours import load_approximation
from job import Job


def main(job: Job) -> None:
    settings, graph = HierarchySettings.parse(job.settings), load_graph(job.reads("graph"))
    approximation = next(map(load_approximation, job.reads_all("approximate")), None)
    hierarchy = build_hierarchy(job.embeddings(), graph, approximation, settings, job.threads)
    communities, tree = job.writes_all("hierarchy")
    write_table(hierarchy.communities, communities)
    write_table(hierarchy.tree, tree)
    job.findings.append(f"{job.wildcards['model']}: {headline(hierarchy)}")
