from conceptatlas.explorer.data_files import write_data
from conceptatlas.explorer.lettering import figure_style
from conceptatlas.explorer.paper_tables import write_both, write_task_scores
from conceptatlas.explorer.task_data import task_data, task_summary
from conceptatlas.explorer.task_figure import draw_loss
from conceptatlas.io.figures import save_figure
from conceptatlas.io.tables import rows_of
from job import Job


def main(job: Job) -> None:
    tables = {name: table for name in job.input for table in job.tables(name)}
    name, data = job.wildcards["task_study"], task_data(tables)
    write_data(data, job.writes("data"))
    job.write_json("summary", task_summary(name, data, tables))
    scores, loss = job.writes_all("tables")[::2]
    write_task_scores(tables["scores"], scores, data["slice_notice"])
    write_both(rows_of(tables["loss"]) if data["loss"] else [["arm", "loss"]], loss, data["notice"])
    with figure_style():
        save_figure(draw_loss(data, name), *job.writes_all("figures"))
    job.bundle()
