import json

from conceptatlas.explorer.data_files import write_data
from conceptatlas.explorer.edit_data import edit_data
from conceptatlas.explorer.edit_figure import draw_edit
from conceptatlas.explorer.lettering import figure_style
from conceptatlas.explorer.paper_tables import write_scores
from conceptatlas.figure_files import save_figure
from conceptatlas.files import write_whole
from conceptatlas.tables import read_table
from job import Job


def main(job: Job) -> None:
    scores, verdicts, chosen = (
        read_table(job.reads(at)) for at in ("scores", "verdicts", "chosen")
    )
    data = edit_data(scores, verdicts, chosen)
    write_whole(job.writes("summary"), json.dumps(data).encode())
    del data["provenance"]  # it can name local paths, and the page does not need it
    write_data(data, job.writes("data"))
    write_scores(scores, job.writes_all("tables")[0])
    with figure_style():
        figure = draw_edit(data, job.wildcards["experiment"])
        for path in job.writes_all("figures"):
            save_figure(figure, path)
