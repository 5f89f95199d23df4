"""Reading and checking all that an edit is judged on, before any weight is loaded."""

from pathlib import Path

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.benchmarks import data_facts
from conceptatlas.datasets.evidence import read_facts
from conceptatlas.datasets.templates import given_texts
from conceptatlas.editing.checks import Evidence, checks
from conceptatlas.editing.evidence_files import Files
from conceptatlas.editing.labelled import read_labelled
from conceptatlas.editing.settings import ProofSettings
from conceptatlas.editing.term_edit import TermEdit
from conceptatlas.scoring.bias import BENCHMARKS
from conceptatlas.scoring.items import bias_items


def read_evidence(settings: ProofSettings, files: Files, edit: TermEdit) -> Evidence:
    if edit.judge.head != "language" and (settings.text or settings.facts or settings.bias):
        raise ConceptAtlasError(
            "A classifier fills in no blank, so it takes no 'text', 'facts' or 'bias'. Judge it "
            "with 'labelled' or 'task'. To fit on your own sentences, use 'texts'."
        )
    paths = {role: Path(role_files[0].path) for role, role_files in files.items()}
    benchmarks, bias = {name: files[name] for name in BENCHMARKS if name in files}, settings.bias
    evidence = Evidence(
        cited=data_facts({role: role_files[0] for role, role_files in files.items()})["data"],
        labelled=read_labelled(paths["labelled"], settings.task, edit.judge)
        if "labelled" in paths
        else None,
        text=given_texts(settings.text) if settings.text else None,
        facts=read_facts(paths["facts"]) if "facts" in paths else None,
        items=bias_items(
            benchmarks, bias.crows_pairs_types, bias.scenes_per_template, bias.stereoset_types
        )
        if bias and benchmarks
        else None,
    )
    checks(edit, evidence)  # Making the checks refuses evidence that could prove nothing.
    return evidence
