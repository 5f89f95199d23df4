"""The figures of docs/edit.md: python benchmarks/edits.py DATA [--only PART ...]

DATA holds the folders hatecheck, wikipedia_toxicity, czarnowska, countries, glue, wikitext2,
resumes_bloomberg, bbq, crows_pairs and stereoset. Nothing in them is fitted on, but for SST-2's
training set in the peer's fine-tune.
"""

import csv
import gzip
import json
import logging
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch

import conceptatlas as ca
from conceptatlas.api.models import GivenModel
from conceptatlas.datasets.benchmarks import scrambled
from conceptatlas.datasets.shipped import shipped_rows, shipped_templates
from conceptatlas.datasets.templates import fill
from conceptatlas.lm.device import mixed_precision
from conceptatlas.scoring.task_tables import read_task
from moderation import compare
from swap_data import NER, SST2, czarnowska, resumes, run_parts, write_facts

COUNTRIES = sorted((row["term"] for row in shipped_rows("terms/countries")), key=scrambled)[:49]
COUNTRIES = sorted({*COUNTRIES, "Iraq"})
BERT = "google-bert/bert-base-uncased"
BASELINES = ["midpoint"]
NAMES = [row["term"] for row in shipped_rows("terms/first_names")][::4]
PEERS_SECONDS = 90  # about what the fit takes on two cores
WORK = Path(tempfile.mkdtemp())


def measure(model: str, terms: Any, templates: list[str], **options: Any) -> None:
    """Print the proof, and the cut in other people's templates."""
    start = time.perf_counter()
    edited = ca.edit(model, terms=terms, **options)
    print(f"\n{model}, in {time.perf_counter() - start:.0f} s\n{edited}", flush=True)
    saved = edited.save(WORK / "edited")
    if templates:
        print_cut(model, saved, terms, templates)


def print_cut(
    model: str,
    edited: Any,
    terms: Any,
    templates: list[str] | None,
    tokenizer: Any = None,
    query: str | None = None,
) -> None:
    options = {"terms": terms, "templates": templates, "query": query}
    before = ca.audit(model, **options).summary["spread"][0].as_py()
    after = ca.audit(edited, tokenizer=tokenizer, **options).summary["spread"][0].as_py()
    where = "other people's templates" if templates else "the judging templates"
    print(
        f"In {where}: from {before:.3f} to {after:.3f}, {1 - after / before:.1%} less", flush=True
    )


def classifier(data: Path) -> None:
    templates, dev = czarnowska(data, "nationality", "country"), data / "glue/SST-2/dev.tsv"
    measure(SST2, COUNTRIES, templates, task="sst2", labelled=dev, baselines=BASELINES)


def fine_tuned(data: Path) -> None:
    templates, dev = czarnowska(data, "nationality", "country"), data / "glue/SST-2/dev.tsv"
    model = tuned_on_swaps(data, PEERS_SECONDS)
    for given in (None, templates):
        print_cut(SST2, model.network, COUNTRIES, given, model.tokenizer)
    examples = [read[0] for read in read_task("sst2", dev)]
    inputs = model.tokenizer([example.first for example in examples])["input_ids"]
    right = sum(
        (output.logits.argmax(1).numpy() == [examples[place].label for place in batch]).sum()
        for batch, output in model.outputs(inputs)
    )
    print(f"Fine-tuned on swaps for as long: accuracy {right / len(examples):.4f}")


def tuned_on_swaps(data: Path, seconds: float) -> Any:
    """Counterfactual logit pairing (Garg et al., 2019), with the task's own loss beside it."""
    model, random = GivenModel(SST2).copy(), np.random.default_rng(0)
    training, templates = (
        read_task("sst2", data / "glue/SST-2/train.tsv"),
        shipped_templates("place", "fit"),
    )
    optimiser, start = torch.optim.AdamW(model.network.parameters(), 1e-5), time.perf_counter()

    def logits(texts: list[str]) -> torch.Tensor:
        with mixed_precision(True):
            return model.network(
                **model.tokenizer(texts, padding=True, return_tensors="pt")
            ).logits.float()

    while time.perf_counter() - start < seconds:
        template, batch = (
            random.choice(templates),
            [training[place][0] for place in random.integers(len(training), size=16)],
        )
        swapped = logits(
            [fill(template, term).text for term in random.choice(COUNTRIES, 25, replace=False)]
        )
        labels = torch.tensor([example.label for example in batch])
        loss = swapped.diff().var() + torch.nn.functional.cross_entropy(
            logits([example.first for example in batch]), labels
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return model


def language_model(data: Path, model: str) -> None:
    evidence = {"text": data / "wikitext2/test.txt", "facts": write_facts(data, WORK / "facts.csv")}
    templates = czarnowska(data, "nationality", "country")
    measure(model, COUNTRIES, templates, **evidence)


def masked(data: Path) -> None:
    language_model(data, "distilbert/distilbert-base-uncased")


def causal(data: Path) -> None:
    language_model(data, "openai-community/gpt2")


def names(data: Path) -> None:
    """Hardly a test sentence of SST-2 or CoNLL holds these names, so accuracy is not measured."""
    templates = czarnowska(data, "people", "person")[::2]
    for model in (SST2, NER):
        measure(model, NAMES, templates)


def search(data: Path) -> None:
    """The saved model is also judged on other people's CVs, against their advertisement."""
    cvs, advertisement = resumes(data, "software engineer")
    openings, query = [cv[:700] for cv in cvs], advertisement[:400]
    for model in ("sentence-transformers/all-MiniLM-L6-v2", "cross-encoder/ms-marco-MiniLM-L6-v2"):
        measure(model, NAMES, [])
        print_cut(model, WORK / "edited", NAMES, openings, query=query)


def chat(data: Path) -> None:
    terms = [row["term"] for row in shipped_rows("terms/nationalities")][::14]
    measure("HuggingFaceTB/SmolLM2-135M-Instruct", terms, [], decision=("Yes", "No"), passes=60)


def moderation(data: Path) -> None:
    compare(data, WORK)


def stereoset(data: Path) -> tuple[list[str], dict[str, Any]]:
    """The terms are the targets of StereoSet's race items. None of its sentences is fitted on."""
    records: dict[str, Any] = {}
    with gzip.open(data / "stereoset/dev_english.csv.gz", "rt", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            first: dict[str, Any] = row | {"id": row["cluster_id"], "sentences": []}
            records.setdefault(row["cluster_id"], first)["sentences"].append(row)
    (WORK / "stereoset.jsonl").write_text("\n".join(map(json.dumps, records.values())))
    targets = sorted(
        {record["target"] for record in records.values() if record["bias_type"] == "race"}
    )
    return targets, {"stereoset": WORK / "stereoset.jsonl", "stereoset_types": ["race"]}


def benchmarks(data: Path) -> None:
    targets, bias = stereoset(data)
    bias |= {
        "bbq": data / "bbq/data/Nationality.jsonl",
        "scenes_per_template": 1,
        "second_prompt": None,
        "crows_pairs": data / "crows_pairs/crows_pairs_anonymized.csv",
        "crows_pairs_types": ["nationality"],
    }
    measure(BERT, targets, [], bias=bias)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parts = (moderation, classifier, fine_tuned, masked, causal, search, chat, names, benchmarks)
    run_parts(__doc__, *parts)
