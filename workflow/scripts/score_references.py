from conceptatlas.evaluation.geography import geographic_order
from conceptatlas.evaluation.precision import precision_table
from conceptatlas.evaluation.references import all_labels
from conceptatlas.evaluation.settings import NullSettings
from conceptatlas.evaluation.subject import Subject
from conceptatlas.evaluation.unmatched import unmatched_rows
from conceptatlas.tables import read_table, write_table
from conceptatlas.text import write_csv
from job import Job


def main(job: Job) -> None:
    settings, model = NullSettings.parse(job.settings), Subject.open(*job.reads_all("model"))
    own = [read_table(path) for path in job.reads_all("categories")]
    labels = all_labels([*map(read_table, job.reads_all("references")), *own], model.words)
    write_table(precision_table(model.partitions, labels, settings), job.writes("precision"))
    write_table(geographic_order(model, labels, settings), job.writes("geography"))
    write_csv(unmatched_rows(own, model), job.writes("unmatched"), for_excel=True)
