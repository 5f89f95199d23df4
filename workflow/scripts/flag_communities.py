from conceptatlas.evaluation.flags import flag_table
from job import Job


def main(job: Job) -> None:
    job.write(flags=flag_table(job.clustered(), job.settings["alpha"]))
