from conceptatlas.evaluation.clustered import ClusteredEmbeddings
from conceptatlas.evaluation.naming import name_table
from job import Job


def main(job: Job) -> None:
    model = ClusteredEmbeddings.open(*job.reads_all("model"))
    job.write(names=name_table(model, job.table("precision")))
