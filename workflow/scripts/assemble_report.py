import json
from dataclasses import fields

from conceptatlas.alignment.comparison import Comparison
from conceptatlas.explorer.assembly import report_index, write_page
from conceptatlas.explorer.data_files import write_data
from conceptatlas.explorer.paper_tables import write_both
from conceptatlas.explorer.vocabulary_data import comparison_data, health_data
from conceptatlas.health.result import Health
from conceptatlas.io.files import write_whole
from conceptatlas.io.tables import rows_of
from job import Job


def main(job: Job) -> None:
    models, audits, proofs, edits, tasks, layers = (
        {
            name: json.loads(path.read_bytes())
            for name, path in zip(job.settings[kind], job.reads_all(kind), strict=True)
        }
        for kind in ("models", "audits", "proofs", "edits", "tasks", "layers")
    )
    tables = {name: job.table(name) for name in ("alignment", "matching")}
    for path in job.writes_all("tables"):
        if path.suffix == ".csv":
            write_both(rows_of(tables[path.stem]), path)
    for source, copy in zip(job.reads_all("heatmaps"), job.writes_all("figures"), strict=True):
        write_whole(copy, source.read_bytes())
    index = report_index(
        models,
        tables["alignment"],
        tables["matching"],
        edits,
        job.settings["dropped"],
        {"audits": audits, "proofs": proofs, "tasks": tasks, "layers": layers},
    )
    index["health"] = [
        health_data(name, Health(table))
        for name, table in zip(job.settings["models"], job.tables("health"), strict=True)
    ]
    compared, each = job.tables("comparisons"), len(fields(Comparison))
    index["compare"] = [
        comparison_data(Comparison(*compared[start : start + each]))
        for start in range(0, len(compared), each)
    ]
    write_data(index | {"files": dict(job.settings["files"])}, job.writes("listing"))
    write_page(job.writes("page"), job.writes("assets"))
