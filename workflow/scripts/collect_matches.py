from conceptatlas.evaluation.matching import collect_rates
from conceptatlas.tables import read_table, write_table
from job import Job


def main(job: Job) -> None:
    rates = collect_rates([read_table(path) for path in job.reads_all("pairs")])
    write_table(rates, job.writes("rates"))
