from conceptatlas.explorer.run import proof_entry
from job import Job


def main(job: Job) -> None:
    tables = job.tables("tokens", "scores", "terms")
    job.publish(proof_entry(job.wildcards["edit_study"], job.settings["model"], *tables))
