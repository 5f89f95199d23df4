from conceptatlas.layers.answers import current_answers
from conceptatlas.layers.concepts import derived
from conceptatlas.layers.labelled import label_table
from job import Job


def main(job: Job) -> None:
    concepts = job.table("concepts")
    labels = label_table(concepts, current_answers(job.reads_all("answers")))
    job.write(labels=derived(labels, concepts))
