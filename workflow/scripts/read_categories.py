from conceptatlas.datasets.categories import category_table
from conceptatlas.datasets.settings import CategoryFile
from conceptatlas.tables import write_table
from job import Job


def main(job: Job) -> None:
    write_table(category_table(CategoryFile.parse(job.settings)), job.writes("table"))
