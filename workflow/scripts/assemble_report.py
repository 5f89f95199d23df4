import json
from dataclasses import fields
from itertools import combinations
from pathlib import Path

import pyarrow as pa

from conceptatlas.communities.tree import open_hierarchy
from conceptatlas.comparing.result import Comparison
from conceptatlas.evaluation.category_scores import ranking_findings
from conceptatlas.evaluation.partitions import Partitions
from conceptatlas.explorer.assembly import report_index, write_page
from conceptatlas.explorer.data_files import write_bundle, write_data
from conceptatlas.explorer.pair_data import pair_data
from conceptatlas.explorer.paper_tables import write_both
from conceptatlas.explorer.vocabulary_data import comparison_data, health_data, map_columns
from conceptatlas.health.result import Health
from conceptatlas.io.files import write_whole, written_folder
from conceptatlas.io.tables import read_table, rows_of
from conceptatlas.pipeline.outputs import prune_report
from job import Job

_SECTIONS = ("models", "audits", "shortcuts", "proofs", "edits", "tasks", "layers")


def main(job: Job) -> None:
    tables = {name: job.table(name) for name in ("alignment", "matching")}
    tables["ranking"] = job.table("ranking") or pa.table({"category": [], "model": [], "score": []})
    _publish_agreement(job, tables)
    _pack_pairs(job)
    _write_index(job, tables)
    write_page(job.writes("page"), job.fills(job.writes("assets").parent))
    summaries = [str(path) for section in _SECTIONS for path in job.reads_all(section)]
    prune_report(Path(job.task.root), summaries, job.hints["plain_audits"])


def _publish_agreement(job: Job, tables: dict[str, pa.Table]) -> None:
    for path in job.writes_all("tables"):
        if path.suffix == ".csv":
            write_both(rows_of(tables[path.stem]), path)
    for source, copy in zip(job.reads_all("heatmaps"), job.writes_all("figures"), strict=True):
        write_whole(copy, source.read_bytes())
    write_bundle(job.writes_all("figures"), job.writes_all("tables"), job.writes("bundle"))


def _pack_pairs(job: Job) -> None:
    models = job.settings["models"]
    files = zip(job.reads_all("hierarchies"), job.reads_all("trees"), strict=True)
    partitions = [Partitions.of(open_hierarchy(*paths)) for paths in files] if models[1:] else []
    names = job.tables("names")
    for pair, exact, caseless, target in zip(
        combinations(sorted(models), 2),
        job.reads_all("pair_tokens"),
        job.reads_all("caseless"),
        job.writes_all("pairs"),
        strict=True,
    ):
        places, tokens = [*map(models.index, pair)], read_table(caseless)
        is_caseless = len(tokens) > 0
        data = pair_data(
            tokens if is_caseless else read_table(exact),
            [partitions[place] for place in places],
            [names[place] for place in places],
        )
        write_data(data | {"isCaseless": is_caseless}, target)


def _write_index(job: Job, tables: dict[str, pa.Table]) -> None:
    summaries = {
        section: {
            name: json.loads(path.read_bytes())
            for name, path in zip(job.settings[section], job.reads_all(section), strict=True)
        }
        for section in _SECTIONS
    }
    models, experiments = summaries.pop("models"), summaries.pop("edits")
    dropped = job.settings["dropped"]
    index = report_index(
        models, tables["alignment"], tables["matching"], experiments, dropped, summaries
    )
    checks = dict(zip(models, map(Health, job.tables("health")), strict=True))
    parts, each = job.tables("comparisons"), len(fields(Comparison))
    compared = [Comparison(*parts[start : start + each]) for start in range(0, len(parts), each)]
    repairs = job.settings["repairs"]
    index["health"] = [health_data(name, checks[name], name in repairs) for name in checks]
    index["saved"] = job.settings["saved"]
    index["ranking_findings"] = [*ranking_findings(tables["ranking"])]
    index["compare"] = [*map(comparison_data, compared)]
    index["ranking"], index["columns"] = tables["ranking"].to_pylist(), []
    with written_folder(job.fills(job.writes("listing").with_name("columns"))) as draft:
        for number, (about, column) in enumerate(map_columns(checks, compared)):
            write_data(column, draft / f"{number}.js")
            index["columns"].append(about | {"file": number})
    write_data(index | {"files": dict(job.settings["files"])}, job.writes("listing"))
