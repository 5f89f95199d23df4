from conceptatlas.evaluation.case_variants import case_variants
from conceptatlas.evaluation.number_order import number_order
from conceptatlas.evaluation.settings import NullSettings
from conceptatlas.evaluation.subject import Subject
from conceptatlas.tables import write_table
from job import Job


def main(job: Job) -> None:
    ranges = job.settings.pop("number_ranges")
    settings, model = NullSettings.parse(job.settings), Subject.open(*job.reads_all("model"))
    write_table(number_order(model, ranges, settings), job.writes("number_order"))
    write_table(case_variants(model, settings), job.writes("case_variants"))
