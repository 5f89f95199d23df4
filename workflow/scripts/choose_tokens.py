from conceptatlas.debias.selection import choose_tokens
from conceptatlas.debias.settings import Group
from conceptatlas.io.tables import rows_of
from conceptatlas.io.text import write_csv
from job import Job


def main(job: Job) -> None:
    groups = [Group.parse(group) for group in job.settings["groups"]]
    precision = job.table("precision")
    model = job.clustered()
    chosen = choose_tokens(model, job.settings["model"], groups, precision, job.table("confidence"))
    job.write(table=chosen)
    write_csv(rows_of(chosen), job.writes("listing"), for_excel=True)
