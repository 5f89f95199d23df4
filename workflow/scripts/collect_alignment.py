from conceptatlas.alignment.settings import AlignmentSettings
from conceptatlas.alignment.summary import collect, extremes, write_matrix
from job import Job


def main(job: Job) -> None:
    settings = AlignmentSettings.parse(job.settings["alignment"])
    scores = collect(job.tables("pairs"), settings)
    job.write(scores=scores)
    for (measure, k), path in zip(
        settings.matrices.values(), job.writes_all("matrices"), strict=True
    ):
        write_matrix(scores, job.settings["models"], k, path, measure)
    job.findings.extend(extremes(scores, settings.k[-1]))
