from conceptatlas.evaluation.case_variants import case_variants
from conceptatlas.evaluation.number_order import number_order
from conceptatlas.evaluation.settings import NullSettings
from job import Job


def main(job: Job) -> None:
    ranges = job.settings.pop("number_ranges")
    settings = NullSettings.parse(job.settings)
    model = job.clustered()
    job.write(number_order=number_order(model, ranges, settings))
    job.write(case_variants=case_variants(model, settings))
