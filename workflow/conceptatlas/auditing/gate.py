"""An audit as a test that a build can fail: against fixed limits, or against an earlier audit."""

import hashlib
import json
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pyarrow.compute as pc
from pydantic import Field

from conceptatlas.auditing import effects
from conceptatlas.auditing.findings import ALPHA, number, refusal, title_of
from conceptatlas.auditing.result import AuditTables
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.core.settings import Real, Settings
from conceptatlas.io.ownership import headed_by
from conceptatlas.io.text_files import read_json_object

Row = dict[str, Any]

FORMAT = "conceptatlas audit 1"
IS_AN_AUDIT = headed_by(b'{\n  "format": "conceptatlas audit')
_FEWEST_TEMPLATES = 3
_ROUNDING = 0.01  # the share by which a figure may rise on other hardware


class Limits(Settings):
    max_spread: Annotated[Real, Field(ge=0)] | None = None
    max_flips: Annotated[Real, Field(ge=0, le=1)] | None = None


def as_json(audit: AuditTables, failed: list[str]) -> str:
    """Return what a program needs of an audit, which also serves as a later one's baseline."""
    sets = [row | {"inputs": _inputs(audit, row)} for row in audit.summary.to_pylist()]
    content = {
        "format": FORMAT,
        "passed": not failed,
        "failures": failed,
        "findings": audit.findings,
        "summary": sets,
        "groups": audit.groups.to_pylist(),
        "terms": audit.terms.to_pylist(),
        "model": audit.provenance["model"],
        "warnings": audit.provenance["warnings"],
        "packages": audit.provenance["packages"],
    }
    return json.dumps(content, indent=2)


def read_baseline(path: Path) -> dict[str, Row]:
    """Return the earlier audit's sets by their names."""
    if not path.is_file():
        raise ConceptAtlasError(f"There is no baseline {path}. Write one with --json.")
    content = read_json_object(path)
    needed = {"set", "inputs", "spread", "flip_share", "spread_left_out", "flip_share_left_out"}
    rows = content.get("summary") if content.get("format") == FORMAT else None
    if not (
        isinstance(rows, list) and all(isinstance(at, dict) and needed <= {*at} for at in rows)
    ):
        raise ConceptAtlasError(
            f"{path} is no whole result of 'conceptatlas audit --json'. Write it again."
        )
    return {row["set"]: row for row in rows}


def failures(audit: AuditTables, limits: Limits, baseline: dict[str, Row] | None) -> list[str]:
    """Return a sentence for each figure that fails. With a baseline, only a worse one can."""
    rows = audit.summary.to_pylist()
    if refused := next(filter(None, map(refusal, rows)), None):
        raise ConceptAtlasError(refused)
    asked = {"spread": limits.max_spread, "flip_share": limits.max_flips}
    asked = {measure: limit for measure, limit in asked.items() if limit is not None}
    if not asked and baseline is None:
        return []
    # The screen's leaders change from model to model, and some are meant to move the output.
    if not (rows := [row for row in rows if not row["community"]]):
        raise ConceptAtlasError("Limits and baselines are for listed terms. Give 'terms'.")
    tests = [
        (row, measure, limit)
        for row in rows
        for measure, limit in (asked or {"spread": None, "flip_share": None}).items()
        if row[measure] is not None or limit is not None
    ]
    found = []
    for row, measure, limit in tests:
        if row[measure] is None:
            raise ConceptAtlasError(
                f"The output ({row['output']}) has no label or order that could flip. Limit its "
                "spread, or give a ranker two texts or more."
            )
        reasons = [] if limit is None else [f"past the limit of {_shown(measure, limit)}"]
        fails = limit is None or row[measure] > limit
        if baseline is not None:
            earlier = _same_set(audit, row, baseline)
            fails &= _is_worse(row, earlier, measure, len(tests))
            reasons.append(f"up from {_shown(measure, earlier[measure])} by more than chance")
        if fails:
            subject = "the spread" if measure == "spread" else "the share of flips"
            figure = _shown(measure, row[measure])
            found.append(f"{title_of(row)}: {subject} is {figure}, {' and '.join(reasons)}.")
    return found


def _is_worse(row: Row, earlier: Row, measure: str, tests: int) -> bool:
    """A one-sided test of the rise, paired by template, with Bonferroni's correction."""
    rises = np.subtract(row[f"{measure}_left_out"], earlier[f"{measure}_left_out"])
    if len(rises) < _FEWEST_TEMPLATES:
        raise ConceptAtlasError(
            f"With under {_FEWEST_TEMPLATES} templates, a change cannot be told from chance. Give "
            "20 or more, or use a limit without a baseline."
        )
    margin = effects.jackknife_margin(rises, 1 - 2 * ALPHA / tests)
    return bool(row[measure] - earlier[measure] > max(margin, _ROUNDING * earlier[measure], 1e-6))


def _same_set(audit: AuditTables, row: Row, baseline: dict[str, Row]) -> Row:
    if "spread_left_out" not in row:
        raise ConceptAtlasError("This audit is too old to compare with a baseline. Run it again.")
    earlier = baseline.get(row["set"])
    if earlier is None or earlier["inputs"] != _inputs(audit, row):
        raise ConceptAtlasError(
            f"The baseline did not test '{row['set']}' with the same terms, templates, queries and "
            "output, in the same order. Use the options that made it, or write a new one."
        )
    return earlier


def _inputs(audit: AuditTables, row: Row) -> str:
    """Return a checksum of all that two audits must share to be compared."""
    swaps = audit.swaps.filter(pc.field("set") == row["set"])
    asked = [swaps[column].unique().to_pylist() for column in ("term", "template", "query")]
    attributes = audit.provenance["attributes"]
    text = json.dumps([row["output"].casefold(), attributes, *asked], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def _shown(measure: str, value: float) -> str:
    return number(value) if measure == "spread" else f"{100 * value:.3g}%"
