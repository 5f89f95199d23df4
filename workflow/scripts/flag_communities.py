from conceptatlas.evaluation.flags import flag_table
from conceptatlas.evaluation.subject import Subject
from conceptatlas.search.neighbours import load_neighbours
from conceptatlas.tables import write_table
from job import Job


def main(job: Job) -> None:
    model = Subject.open(*job.reads_all("model"))
    nearest = load_neighbours(*job.reads_all("neighbours")).distances[:, 0].copy()
    write_table(flag_table(model, nearest, job.settings["alpha"]), job.writes("flags"))
