import json

import numpy as np

from conceptatlas.evaluation.findings import Findings
from conceptatlas.evaluation.subject import Subject
from conceptatlas.explorer.data_files import write_data
from conceptatlas.explorer.model_data import model_files
from conceptatlas.explorer.model_summary import model_summary
from conceptatlas.files import drafted, write_whole
from conceptatlas.search.neighbours import load_neighbours
from conceptatlas.tables import read_table
from job import Job


def main(job: Job) -> None:
    model, layout = Subject.open(*job.reads_all("model")), read_table(job.reads("map"))
    findings = Findings(*map(read_table, job.reads_all("findings")))
    points = np.column_stack([layout["x"], layout["y"]])
    neighbours = load_neighbours(*job.reads_all("neighbours"))
    suggestions = next(map(read_table, job.reads_all("suggestions")), None)
    with drafted(job.writes("folder")) as folder:
        for name, content in model_files(model, findings, points, neighbours, suggestions):
            write_data(content, folder / f"{name}.js")
    summary = model_summary(model, findings, read_table(job.reads("agreement")))
    summary["unmatched_words"] = job.reads("unmatched").read_bytes().count(b"\n") - 1
    write_whole(job.writes("summary"), json.dumps(summary).encode())
