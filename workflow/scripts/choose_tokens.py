from conceptatlas.editing.selection import choose_tokens
from conceptatlas.editing.settings import Group
from conceptatlas.evaluation.subject import Subject
from conceptatlas.tables import read_table, rows_of, write_table
from conceptatlas.text import write_csv
from job import Job


def main(job: Job) -> None:
    groups = [Group.parse(group) for group in job.settings["groups"]]
    precision = next(map(read_table, job.reads_all("precision")), None)
    model = Subject.open(*job.reads_all("model"))
    chosen = choose_tokens(model, job.settings["model"], groups, precision)
    write_table(chosen, job.writes("table"))
    write_csv(rows_of(chosen), job.writes("listing"), for_excel=True)
