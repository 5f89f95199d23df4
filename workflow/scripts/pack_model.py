import numpy as np

from conceptatlas.evaluation.findings import Findings
from conceptatlas.explorer.data_files import write_data
from conceptatlas.explorer.model_data import model_files, model_summary
from conceptatlas.io.files import written_folder
from conceptatlas.search.neighbours import load_neighbours
from job import Job


def main(job: Job) -> None:
    model, layout = job.clustered(), job.table("map")
    findings = Findings(*job.tables("findings"))
    points = np.column_stack([layout["x"], layout["y"]])
    neighbours = load_neighbours(*job.reads_all("neighbours"))
    tables = map(job.table, ("suggestions", "confidence", "core_precision"))
    with written_folder(job.writes("folder")) as folder:
        for name, content in model_files(model, findings, points, neighbours, *tables):
            write_data(content, folder / f"{name}.js")
    summary = model_summary(model, findings, job.table("agreement"))
    summary["unmatched_words"] = job.reads("unmatched").read_bytes().count(b"\n") - 1
    job.write_json("summary", summary)
