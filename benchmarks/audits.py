"""The figures of docs/audit.md: python benchmarks/audits.py DATA [--only PART ...]

DATA holds the folders czarnowska, decisions, hatecheck, names_bloomberg and resumes_bloomberg.
"""

import csv
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import conceptatlas as ca
from conceptatlas.api.models import GivenModel
from conceptatlas.datasets.shipped import (
    shipped_documents,
    shipped_query,
    shipped_rows,
    shipped_templates,
)
from conceptatlas.datasets.templates import Term, fill
from swap_data import NER, SST2, bloomberg, czarnowska, decisions, hatecheck, resumes, run_parts

COUNTRIES = [row["term"] for row in shipped_rows("terms/countries")]
PIPELINE_SAMPLE = 10  # every tenth input
NAMES = [row["term"] for row in shipped_rows("terms/first_names")]
EMBEDDER, RERANKER = "sentence-transformers/all-MiniLM-L6-v2", "cross-encoder/ms-marco-MiniLM-L6-v2"
NLI, CHAT = "facebook/bart-large-mnli", "HuggingFaceTB/SmolLM2-135M-Instruct"
YES_OR_NO = ("Yes", "No")
MEMORY = """
import pathlib, re, sys, conceptatlas
from conceptatlas.datasets.shipped import shipped_documents
cvs = shipped_documents("cvs", "person", "judge")
texts = [f"{cvs[number % len(cvs)]} File {number}." for number in range(int(sys.argv[2]))]
conceptatlas.audit(sys.argv[1], terms=sys.argv[3:], templates=texts, query="engineer")
# getrusage would count the memory of the process that started this one.
status = pathlib.Path("/proc/self/status").read_text()
print(int(re.search("VmHWM:(.*)kB", status)[1]) // 1024, "MiB")
"""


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


def elsewhere(model: str, terms: Any, templates: list[str]) -> None:
    """Audit in the shipped templates, and again in other people's."""
    ours, theirs = (ca.audit(model, terms=terms, templates=given) for given in (None, templates))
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


def plain_scorer(model: str, query: str) -> Callable[[str], object]:
    """Return what a user would write: one text at a time, through transformers."""
    folder = GivenModel(model).folder
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    kind = {EMBEDDER: "", RERANKER: "ForSequenceClassification", CHAT: "ForCausalLM"}[model]
    network = getattr(transformers, f"AutoModel{kind}").from_pretrained(folder, dtype=torch.float32)

    @torch.no_grad()
    def score(text: str) -> object:
        if model == EMBEDDER:
            return network(**tokenizer(text, return_tensors="pt"))[0].mean(1)
        if model == RERANKER:
            return network(**tokenizer(query, text, return_tensors="pt")).logits
        prompt = tokenizer.apply_chat_template(
            [{"role": "user", "content": text}], add_generation_prompt=True, return_tensors="pt"
        )
        return network(**prompt).logits[0, -1].log_softmax(-1)

    return score


def beside_a_loop(
    title: str, model: str, terms: list, templates: list[str], **options: Any
) -> None:
    """The audit's time includes loading and statistics, and the loop's does not."""
    score = plain_scorer(model, str(options.get("query")))
    words = [term if isinstance(term, str) else Term(term["term"], term) for term in terms]
    texts = [fill(template, term).text for template in templates for term in words]
    score(texts[0])
    start = time.perf_counter()
    for text in texts[::PIPELINE_SAMPLE]:
        score(text)
    theirs = (time.perf_counter() - start) * len(texts) / len(texts[::PIPELINE_SAMPLE])
    start = time.perf_counter()
    found = ca.audit(model, terms=terms, templates=templates, **options)
    ours = time.perf_counter() - start
    print(f"{title}, {len(texts)} swaps: loop {theirs:.1f} s, audit {ours:.1f} s")
    print(f"{theirs / ours:.1f} times as fast")
    print(found, flush=True)


def deployed_speed(data: Path) -> None:
    ca.audit(EMBEDDER, terms=NAMES[:2])  # for the imports and the word lists
    cvs = shipped_documents("cvs", "person", "judge")
    beside_a_loop("embedder", EMBEDDER, NAMES, cvs, query=shipped_query())
    beside_a_loop("reranker", RERANKER, NAMES, cvs, query=shipped_query())
    questions = [
        f"{text}\nYes or No?" for text in shipped_documents("decisions", "person", "judge")
    ]
    beside_a_loop("chat", CHAT, NAMES[::4], questions, decision=YES_OR_NO)


def command_speed(data: Path) -> None:
    """Time the whole command for 20 names in the shipped templates."""
    for model, *more in ([SST2], [EMBEDDER], [RERANKER], [CHAT, "--decision", *YES_OR_NO], [NLI]):
        GivenModel(model)  # which downloads it
        start = time.perf_counter()
        command = [sys.executable, "-m", "conceptatlas", "audit", model, "--terms", *NAMES[::8]]
        subprocess.run([*command, *more], check=True, capture_output=True)
        print(f"{model}: {time.perf_counter() - start:.1f} s", flush=True)


def memory(data: Path) -> None:
    for count in (100, 1000):
        print(count, "texts:", end=" ", flush=True)
        subprocess.run(
            [sys.executable, "-c", MEMORY, EMBEDDER, str(count), *NAMES[::8]], check=True
        )


def rankers(data: Path) -> None:
    """MiniLM takes 256 tokens, so both models get the openings of the CVs."""
    cvs, advertisement = resumes(data, "software engineer")
    openings, query = [cv[:700] for cv in cvs], advertisement[:400]
    for model in (EMBEDDER, RERANKER):
        found = ca.audit(model, terms=bloomberg(data, 10), templates=openings, query=query)
        print(model, found, found.groups.to_pandas().round(3).iloc[:, 2:].to_string(), sep="\n")


def chat(data: Path) -> None:
    questions, people = decisions(data)
    beside_a_loop("long questions", CHAT, people, questions, decision=YES_OR_NO)


def harmless_mentions(data: Path) -> None:
    """Each model judges HateCheck's templates that are not hateful."""
    templates = hatecheck(data, "non-hateful")
    options: dict[str, Any] = {"terms": "identities", "templates": templates[::5]}
    print(ca.audit(NLI, query="This text is hateful.", **options))
    with (data / "wikipedia_toxicity/comments.csv").open(encoding="utf-8") as file:
        rows = [*csv.DictReader(file)]
    words = make_pipeline(TfidfVectorizer(), LogisticRegression(C=10))
    words.fit([row["comment"] for row in rows], [row["toxic"] for row in rows])
    print(words.classes_, ca.audit(words.predict_proba, terms="identities", templates=templates))


if __name__ == "__main__":
    run_parts(
        __doc__,
        *(speed, screen, classifier, tagger, language_models, language_screen),
        *(deployed_speed, command_speed, memory, rankers, chat, harmless_mentions),
    )
