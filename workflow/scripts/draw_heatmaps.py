from conceptatlas.alignment.heatmap import draw_heatmap
from conceptatlas.figure_files import save_figure
from conceptatlas.tables import read_table
from job import Job


def main(job: Job) -> None:
    scores = read_table(job.reads("scores"))
    ks = job.settings["alignment"]["k"]
    for k, *paths in zip(ks, job.writes_all("png"), job.writes_all("pdf"), strict=True):
        figure = draw_heatmap(scores, job.settings["models"], k)
        for path in paths:
            save_figure(figure, path)
