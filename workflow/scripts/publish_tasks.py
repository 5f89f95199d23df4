import json

from conceptatlas.explorer.data_files import write_data
from conceptatlas.explorer.lettering import figure_style
from conceptatlas.explorer.paper_tables import write_both, write_task_scores
from conceptatlas.explorer.task_data import task_data, task_summary
from conceptatlas.explorer.task_figure import draw_loss
from conceptatlas.figure_files import save_figure
from conceptatlas.files import write_whole
from conceptatlas.tables import read_table, rows_of
from job import Job


def main(job: Job) -> None:
    tables = {name: read_table(path) for name in job.input for path in job.reads_all(name)}
    name, data = job.wildcards["task_study"], task_data(tables)
    write_data(data, job.writes("data"))
    write_whole(job.writes("summary"), json.dumps(task_summary(name, data, tables)).encode())
    scores, loss = job.writes_all("tables")[::2]
    write_task_scores(tables["scores"], scores, data["slice_notice"])
    write_both(rows_of(tables["loss"]) if data["loss"] else [["arm", "loss"]], loss, data["notice"])
    with figure_style():
        figure = draw_loss(data, name)
        for path in job.writes_all("figures"):
            save_figure(figure, path)
