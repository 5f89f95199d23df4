import json
from dataclasses import fields

import pyarrow as pa

from conceptatlas.alignment.comparison import Comparison
from conceptatlas.explorer.assembly import report_index, write_page
from conceptatlas.explorer.data_files import write_data
from conceptatlas.explorer.paper_tables import write_both
from conceptatlas.explorer.vocabulary_data import comparison_data, health_data, map_columns
from conceptatlas.health.result import Health
from conceptatlas.io.files import write_whole, written_folder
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
    tables["ranking"] = job.table("ranking") or pa.table({"category": [], "model": [], "score": []})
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
    checks = dict(zip(job.settings["models"], map(Health, job.tables("health")), strict=True))
    parts, each = job.tables("comparisons"), len(fields(Comparison))
    compared = [Comparison(*parts[start : start + each]) for start in range(0, len(parts), each)]
    index["health"] = [health_data(name, health) for name, health in checks.items()]
    index["compare"] = [*map(comparison_data, compared)]
    index["ranking"], index["columns"] = tables["ranking"].to_pylist(), []
    with written_folder(job.writes("columns")) as folder:
        for number, (about, column) in enumerate(map_columns(checks, compared)):
            write_data(column, folder / f"{number}.js")
            index["columns"].append(about | {"file": number})
    job.bundle()
    write_data(index | {"files": dict(job.settings["files"])}, job.writes("listing"))
    write_page(job.writes("page"), job.writes("assets"))
