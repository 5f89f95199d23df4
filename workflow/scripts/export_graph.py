from conceptatlas.communities.fuzzy import load_graph
from conceptatlas.communities.graphml import write_graph
from conceptatlas.communities.tree import Hierarchy
from job import Job


def main(job: Job) -> None:
    hierarchy = Hierarchy(*job.tables("hierarchy"))
    graph, tokens = load_graph(job.reads("graph")), job.table("tokens")
    write_graph(graph, tokens, hierarchy, job.writes("graphml"))
