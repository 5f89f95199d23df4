from conceptatlas.explorer.projector import write_projector_files
from job import Job


def main(job: Job) -> None:
    model, names = job.clustered(), job.table("names")
    write_projector_files(model, names, job.writes("vectors"), job.writes("metadata"))
