from conceptatlas.evaluation.matching import collect_rates
from job import Job


def main(job: Job) -> None:
    rates = collect_rates(job.tables("pairs"))
    job.write(rates=rates)
