from conceptatlas.communities.graph_files import load_graph
from conceptatlas.communities.graphml import write_graph
from conceptatlas.communities.tree import Hierarchy
from conceptatlas.tables import read_table
from job import Job


def main(job: Job) -> None:
    hierarchy = Hierarchy(read_table(job.reads("communities")), read_table(job.reads("tree")))
    graph, tokens = load_graph(job.reads("graph")), read_table(job.reads("tokens"))
    write_graph(graph, tokens, hierarchy, job.writes("graphml"))
