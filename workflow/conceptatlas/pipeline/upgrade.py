"""Keeping the results of the release before receipts, where its own records prove them current."""

import ast
import json
from collections.abc import Container, Sequence
from pathlib import Path
from typing import Any

from conceptatlas.pipeline.receipts import PlannedJob, checksum_of, files_in, is_result

NOTICE = (
    "{count} jobs have results without a receipt, from an earlier release or from a copy, and "
    "nothing proves them current. They will be computed again, once, with all that follows from "
    "them. If you know that the config and its files are those that made them, you can keep them: "
    "stop now, and run once with --touch."
)


def is_proven(job: PlannedJob, records: Sequence[Any], made_by_jobs: Container[str]) -> bool:
    """``records`` has what the workflow engine noted of each output that is there."""
    if not (records and all(record and len(record["params"] or ()) == 1 for record in records)):
        return False
    record = max(records, key=lambda record: record["endtime"])
    task = json.loads(ast.literal_eval(record["params"][0]))
    if "script" not in task or job.step.version > 1:
        return False

    def is_as_read(path: str) -> bool:
        if not Path(path).exists():
            return path in record["input"]
        if recorded := (record["input_checksums"] or {}).get(path):
            return recorded.rpartition(":")[2] == checksum_of(path)
        if path in made_by_jobs:
            return path in record["input"] and _written(path) <= record["endtime"] + 1
        return Path(path).stat().st_ctime <= record["starttime"]  # which no copy can set back

    def is_as_written(path: str) -> bool:
        return (
            _written(path) <= record["endtime"] + 1 if Path(path).exists() else not is_result(path)
        )

    return (
        _in_todays_form(job.rule, task["settings"]) == job.settings
        and set(record["input"]) <= set(job.inputs)
        and all(map(is_as_read, job.inputs))
        and all(map(is_as_written, job.outputs))
    )


def _written(path: str) -> float:
    return max(Path(file).stat().st_mtime for file in (path, *files_in(path)))


def _in_todays_form(rule: str, settings: dict[str, Any]) -> dict[str, Any]:
    if rule == "read_bias_items":
        bbq, pairs = settings.pop("bbq"), settings.pop("crows_pairs")
        settings["files"] = {"bbq": bbq} | ({"crows_pairs": [pairs]} if pairs else {})
    return settings
