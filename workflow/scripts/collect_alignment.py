from conceptatlas.alignment.summary import collect, write_matrix
from conceptatlas.tables import read_table, write_table
from job import Job


def main(job: Job) -> None:
    settings = job.settings["alignment"]
    scores = collect([read_table(path) for path in job.reads_all("pairs")], settings)
    write_table(scores, job.writes("scores"))
    for k, path in zip(settings["k"], job.writes_all("matrices"), strict=True):
        write_matrix(scores, job.settings["models"], k, path)
