from conceptatlas.io.fetch import fetch
from job import Job


def main(job: Job) -> None:
    fetch(job.settings["url"], job.settings["sha256"], job.writes("file"))
