from conceptatlas.evaluation.confidence import in_core
from conceptatlas.evaluation.precision import core_precision_table
from job import Job


def main(job: Job) -> None:
    partitions = job.clustered().partitions
    precision, carriers, confidence = job.tables("precision", "carriers", "confidence")
    core = in_core(partitions, confidence)
    job.write(table=core_precision_table(partitions, precision, carriers, core))
