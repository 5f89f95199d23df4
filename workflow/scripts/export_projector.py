from conceptatlas.evaluation.subject import Subject
from conceptatlas.explorer.projector import write_projector_files
from conceptatlas.tables import read_table
from job import Job


def main(job: Job) -> None:
    model, names = Subject.open(*job.reads_all("model")), read_table(job.reads("names"))
    write_projector_files(model, names, job.writes("vectors"), job.writes("metadata"))
