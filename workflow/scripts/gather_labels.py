from conceptatlas.layers.answers import current_answers
from conceptatlas.layers.concepts import derived
from conceptatlas.layers.labelled import label_table
from conceptatlas.tables import read_table, write_table
from job import Job


def main(job: Job) -> None:
    concepts = read_table(job.reads("concepts"))
    labels = label_table(concepts, current_answers(job.reads_all("answers")))
    write_table(derived(labels, concepts), job.writes("labels"))
