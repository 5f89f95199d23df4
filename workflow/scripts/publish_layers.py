from conceptatlas.explorer.run import layers_entry
from job import Job


def main(job: Job) -> None:
    names = (name for name in job.input if name not in ("trigger", "sources"))
    tables = {name: job.table(name) for name in names}
    job.publish(layers_entry(job.wildcards["study"], job.settings["model"], tables))
