"""The figures and tables that the report holds, and the settings of its index."""

import hashlib
from pathlib import Path
from typing import Any

from conceptatlas.alignment.settings import AlignmentSettings
from conceptatlas.pipeline.config import Plan

_KINDS = ["names", "places", "names_or_places", "social", "numbers"]
FINDINGS = [*_KINDS, "categories", "levels", "selection"]
_BY_LAYER = ["tags_by_layer", "communities_by_layer"]
_FIGURES = {
    "models": ["tree", "names", "places", "number_order"],
    "audits": ["concepts", "terms"],
    "shortcuts": ["shortcuts"],
    "proofs": ["cut_and_cost", "effects"],
    "edits": ["bias_and_damage"],
    "tasks": ["loss"],
    "layers": _BY_LAYER,
}
_TABLES = {
    "models": [*FINDINGS, "number_order", "case_variants"],
    "pairs": ["alignment", "matching", "ranking"],
    "audits": ["concepts", "terms", "groups"],
    "shortcuts": ["shortcuts"],
    "proofs": ["proof"],
    "edits": ["scores"],
    "tasks": ["task_scores", "loss"],
    "layers": [*_BY_LAYER, "unexplained"],
}


def paths(kind: str, section: str, name: str, alignment: AlignmentSettings) -> list[str]:
    """Return the "figures" or "tables" of a section's entry, as paths within the report."""
    heatmaps = {"pairs": [f"heatmap_{matrix}" for matrix in alignment.matrices]}
    stems = (_FIGURES | heatmaps if kind == "figures" else _TABLES)[section]
    suffixes = ("pdf", "png") if kind == "figures" else ("csv", "tex")
    return [str(Path(kind, section, name, f"{stem}.{end}")) for stem in stems for end in suffixes]


def index_settings(plan: Plan) -> dict[str, Any]:
    entries: dict[str, list[str]] = {"models": plan.names, "edits": list(plan.debias.experiments)}
    entries |= {
        "audits": list(plan.audits),
        "shortcuts": list(plan.shortcuts),
        "proofs": list(plan.edits),
        "tasks": list(plan.tasks),
        "layers": list(plan.layers.studies),
    }
    titles = {"models": "{}", "pairs": "all pairs of models", "audits": "the audit {}"}
    titles |= {"shortcuts": "the shortcuts of {}"}
    titles |= {"proofs": "the edit {}", "edits": "the experiment {}"}
    titles |= {"tasks": "the tasks of {}", "layers": "the layers of {}"}
    files = [
        (title.format(name), f"{section}/{name}")
        for section, title in titles.items()
        for name in entries.get(section, ["all"])
    ]
    scripts = sorted(Path(__file__).parents[1].glob("explorer/site/*.*"))
    site = hashlib.sha256(b"".join(path.read_bytes() for path in scripts)).hexdigest()[:16]
    experiments = plan.debias.experiments
    saved = {
        "proofs": [name for name, study in plan.edits.items() if study.export],
        "edits": [name for name, experiment in experiments.items() if experiment.export],
    }
    return entries | {
        "saved": saved,
        "repairs": plan.repairs,
        "comparisons": plan.comparisons,
        "categories": sorted(plan.categories),
        "dropped": plan.dropped,
        "files": files,
        "site": site,
    }
