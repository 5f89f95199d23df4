from conceptatlas.evaluation.geography import geographic_order
from conceptatlas.evaluation.labels import carrier_table
from conceptatlas.evaluation.numerals import all_labels
from conceptatlas.evaluation.own_terms import term_table
from conceptatlas.evaluation.precision import precision_table
from conceptatlas.evaluation.settings import NullSettings
from conceptatlas.evaluation.unmatched import unmatched_rows
from conceptatlas.io.text import write_csv
from job import Job


def main(job: Job) -> None:
    settings = NullSettings.parse(job.settings)
    model = job.clustered()
    own = job.tables("categories")
    labels = all_labels(job.tables("references") + own, model.words)
    job.write(precision=precision_table(model.partitions, labels, settings))
    job.write(geography=geographic_order(model, labels, settings))
    job.write(carriers=carrier_table(labels), terms=term_table(model, own))
    write_csv(unmatched_rows(own, model), job.writes("unmatched"), for_excel=True)
