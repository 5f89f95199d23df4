from conceptatlas.communities.fuzzy import load_graph
from conceptatlas.evaluation.stability import measure_stability
from job import Job


def main(job: Job) -> None:
    model, graph = job.clustered(), load_graph(job.reads("graph"))
    stability, agreement = measure_stability(model, graph, job.settings["runs"], job.threads)
    job.write(stability=stability, agreement=agreement)
