from conceptatlas.communities.graph_files import load_graph
from conceptatlas.evaluation.stability import measure_stability
from conceptatlas.evaluation.subject import Subject
from conceptatlas.tables import write_table
from job import Job


def main(job: Job) -> None:
    model, graph = Subject.open(*job.reads_all("model")), load_graph(job.reads("graph"))
    stability, agreement = measure_stability(model, graph, job.settings["runs"], job.threads)
    write_table(stability, job.writes("stability"))
    write_table(agreement, job.writes("agreement"))
