from conceptatlas.communities.fuzzy import fuzzy_graph, save_graph
from conceptatlas.search.neighbours import load_neighbours
from job import Job


def main(job: Job) -> None:
    graph = fuzzy_graph(load_neighbours(*job.reads_all("neighbours")), threads=job.threads)
    save_graph(graph, job.writes("graph"))
