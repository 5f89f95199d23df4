from conceptatlas.explorer.data_files import write_data
from conceptatlas.explorer.edit_data import edit_data
from conceptatlas.explorer.edit_figure import draw_edit
from conceptatlas.explorer.lettering import figure_style
from conceptatlas.explorer.paper_tables import write_scores
from conceptatlas.io.figures import save_figure
from job import Job


def main(job: Job) -> None:
    scores, verdicts, chosen = job.tables("scores", "verdicts", "chosen")
    data = edit_data(scores, verdicts, chosen)
    job.write_json("summary", data)
    del data["provenance"]  # it can name local paths, and the page does not need it
    write_data(data, job.writes("data"))
    write_scores(scores, job.writes_all("tables")[0])
    with figure_style():
        save_figure(draw_edit(data, job.wildcards["experiment"]), *job.writes_all("figures"))
    job.bundle()
