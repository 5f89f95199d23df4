from conceptatlas.datasets.categories import category_table
from conceptatlas.datasets.settings import CategoryFile
from job import Job


def main(job: Job) -> None:
    job.write(table=category_table(CategoryFile.parse(job.settings)))
