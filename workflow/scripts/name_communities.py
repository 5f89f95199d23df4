from conceptatlas.evaluation.naming import name_table
from conceptatlas.evaluation.subject import Subject
from conceptatlas.tables import read_table, write_table
from job import Job


def main(job: Job) -> None:
    model = Subject.open(*job.reads_all("model"))
    write_table(name_table(model, read_table(job.reads("precision"))), job.writes("names"))
