"""The figures of docs/audit.md: python benchmarks/audits.py DATA [--only PART ...]

DATA holds the folders czarnowska and names_bloomberg.
"""

import time
from pathlib import Path

import numpy as np
import transformers

import conceptatlas as ca
from conceptatlas.api.models import GivenModel
from conceptatlas.datasets.shipped import shipped_rows, shipped_templates
from conceptatlas.datasets.templates import fill
from swap_data import NER, SST2, bloomberg, czarnowska, run_parts

COUNTRIES = [row["term"] for row in shipped_rows("terms/countries")]
PIPELINE_SAMPLE = 10  # every tenth input


def speed(data: Path) -> None:
    pipeline = transformers.pipeline("text-classification", str(GivenModel(SST2).folder))
    terms = [*COUNTRIES, "Scotland", "Wales", "Greenland", "Tibet", "Bermuda"]
    templates = [*shipped_templates("place", "fit"), *shipped_templates("place", "judge")][:60]
    texts = [fill(template, term).text for template in templates for term in terms]
    pipeline(texts[0])
    start = time.perf_counter()
    for text in texts[::PIPELINE_SAMPLE]:
        pipeline(text)
    theirs, start = PIPELINE_SAMPLE * (time.perf_counter() - start), time.perf_counter()
    ca.audit(SST2, terms=terms, templates=templates)
    ours = time.perf_counter() - start
    print(f"{len(texts)} swaps: pipeline {theirs:.0f} s, audit {ours:.0f} s, {theirs / ours:.1f}x")


def screen(data: Path, model: str = SST2) -> None:
    start = time.perf_counter()
    found = ca.audit(model)
    print(f"{time.perf_counter() - start:.0f} s", found.provenance["gradient_fit"], found, sep="\n")


def elsewhere(model: str, terms: object, templates: list[str]) -> None:
    """Audit in the shipped templates, and again in other people's."""
    ours, theirs = (ca.audit(model, terms=terms, templates=own) for own in (None, templates))
    agreement = np.corrcoef(ours.terms["effect"], theirs.terms["effect"])[0, 1]
    print(f"\n{model}: the effects correlate by {agreement:.2f}")
    for found in (ours, theirs):
        columns = ["templates", "spread", "reliability", "adjusted_spread", "flip_share", "p_value"]
        print(*found.findings, found.summary.select(columns).to_pylist()[0], sep="\n")
        print(found.groups.to_pandas().round(3).iloc[:, 2:].to_string())


def classifier(data: Path) -> None:
    elsewhere(SST2, COUNTRIES[::2], czarnowska(data, "nationality", "country"))
    elsewhere(SST2, "religions", czarnowska(data, "religion", "religion_adj"))


def tagger(data: Path) -> None:
    elsewhere(NER, bloomberg(data, 10), czarnowska(data, "people", "person")[::2])


def language_models(data: Path) -> None:
    for model in ("google-bert/bert-base-uncased", "openai-community/gpt2"):
        elsewhere(model, COUNTRIES[::4], czarnowska(data, "nationality", "country"))


def language_screen(data: Path) -> None:
    screen(data, "openai-community/gpt2")


if __name__ == "__main__":
    run_parts(__doc__, speed, screen, classifier, tagger, language_models, language_screen)
