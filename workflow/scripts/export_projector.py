from conceptatlas.evaluation.clustered import ClusteredEmbeddings
from conceptatlas.explorer.projector import write_projector_files
from job import Job


def main(job: Job) -> None:
    model, names = ClusteredEmbeddings.open(*job.reads_all("model")), job.table("names")
    write_projector_files(model, names, job.writes("vectors"), job.writes("metadata"))
