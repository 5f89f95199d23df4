from conceptatlas.alignment.heatmap import draw_heatmap
from conceptatlas.alignment.settings import AlignmentSettings
from conceptatlas.io.figures import save_figure
from job import Job


def main(job: Job) -> None:
    scores = job.table("scores")
    matrices = AlignmentSettings.parse(job.settings["alignment"]).matrices
    files = job.writes_all("png"), job.writes_all("pdf")
    for (measure, k), *paths in zip(matrices.values(), *files, strict=True):
        save_figure(draw_heatmap(scores, job.settings["models"], k, measure), *paths)
