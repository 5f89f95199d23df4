"""Reading and checking all that an edit is judged on, before any weight is loaded."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.benchmarks import data_facts
from conceptatlas.datasets.catalogue import data_file
from conceptatlas.datasets.evidence import read_facts
from conceptatlas.datasets.templates import own_texts
from conceptatlas.debias.benchmarks import BENCHMARKS
from conceptatlas.debias.edit_settings import EditOptions, ProofSettings
from conceptatlas.debias.items import bias_items
from conceptatlas.debias.kept import Evidence, checks
from conceptatlas.debias.term_edit import TermEdit
from conceptatlas.tasks.edit_files import Files, task_of
from conceptatlas.tasks.labelled import read_labelled


def read_evidence(settings: ProofSettings, files: Files, edit: TermEdit) -> Evidence:
    if edit.judge.head != "language" and (settings.text or settings.facts or settings.bias):
        raise ConceptAtlasError(
            "A classifier fills in no blank, so it takes no 'text', 'facts' or 'bias'. Judge it "
            "with 'labelled' or 'task'. To fit on your own sentences, use 'texts'."
        )
    paths = {role: Path(own[0].path) for role, own in files.items()}
    benchmarks, bias = {name: files[name] for name in BENCHMARKS if name in files}, settings.bias
    evidence = Evidence(
        cited=data_facts({role: own[0] for role, own in files.items()})["data"],
        labelled=read_labelled(paths["labelled"], task_of(settings), edit.judge)
        if "labelled" in paths
        else None,
        text=own_texts(settings.text) if settings.text else None,
        facts=read_facts(paths["facts"]) if "facts" in paths else None,
        items=bias_items(
            benchmarks, bias.crows_pairs_types, bias.scenes_per_template, bias.stereoset_types
        )
        if bias and benchmarks
        else None,
    )
    checks(edit, evidence)  # which refuses evidence that could show nothing
    return evidence


def recorded_evidence(record: Mapping[str, Any], edit: TermEdit) -> Evidence:
    """Read the evidence of a job, whose ``record`` has the study's settings and its files."""
    files = {
        role: [data_file(role, file) for file in listed] for role, listed in record["files"].items()
    }
    return read_evidence(EditOptions.parse(record["study"]), files, edit)
