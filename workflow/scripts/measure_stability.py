import numpy as np

from conceptatlas.communities.fuzzy import load_graph
from conceptatlas.evaluation.stability import measure_stability
from conceptatlas.io.files import written_whole
from job import Job


def main(job: Job) -> None:
    model, graph = job.clustered(), load_graph(job.reads("graph"))
    found = measure_stability(model, graph, job.settings["runs"], job.threads)
    job.write(
        stability=found.stability, seed_agreement=found.agreement, confidence=found.confidence
    )
    with written_whole(job.writes("reseeded")) as stream:
        np.save(stream, found.reseeded)
