from conceptatlas.evaluation.flags import flag_table
from conceptatlas.search.neighbours import load_neighbours
from job import Job


def main(job: Job) -> None:
    model = job.clustered()
    nearest = load_neighbours(*job.reads_all("neighbours")).distances[:, 0].copy()
    job.write(flags=flag_table(model, nearest, job.settings["alpha"]))
