from conceptatlas.alignment.heatmap import draw_heatmap
from conceptatlas.alignment.settings import AlignmentSettings
from conceptatlas.alignment.summary import collect, extremes, write_comparison, write_matrix
from conceptatlas.io.figures import save_figure
from job import Job


def main(job: Job) -> None:
    settings, models = AlignmentSettings.parse(job.settings["alignment"]), job.settings["models"]
    scores = collect(job.tables("pairs"), settings)
    job.write(scores=scores)
    files = (job.writes_all(kind) for kind in ("matrices", "png", "pdf"))
    for (measure, k), matrix, png, pdf in zip(settings.matrices.values(), *files, strict=True):
        write_matrix(scores, models, k, matrix, measure)
        save_figure(draw_heatmap(scores, models, k, measure), png, pdf)
    if published := job.settings["published"]:
        write_comparison(scores, published, job.writes("published"))
    job.findings.extend(extremes(scores, settings.k[-1]))
