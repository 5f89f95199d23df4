"""The moderation edit of benchmarks/edits.py, beside what a user could do in its place.

HateCheck and the Wikipedia comments only judge. Every model is run here by plain transformers.
"""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.metrics import roc_auc_score
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import conceptatlas as ca
from conceptatlas.datasets.shipped import shipped_rows
from conceptatlas.datasets.templates import fill
from conceptatlas.datasets.terms import term_sets
from conceptatlas.editing.forms import nouns
from conceptatlas.editing.mentions import Mentions
from conceptatlas.io.tables import provenance

MODEL = "unitary/toxic-bert"
OPTIONS: dict[str, Any] = {"terms": "identities", "label": "toxic", "templates": "moderation"}
MENTIONS = ("ident_neutral_nh", "ident_pos_nh")
PEERS_SECONDS = 120  # about what the fit takes on two cores
(IDENTITIES,) = term_sets("identities")


def loaded(source: Any) -> tuple[Any, Any]:
    network = AutoModelForSequenceClassification.from_pretrained(source).eval()
    return network, AutoTokenizer.from_pretrained(source)


def logits(network: Any, tokenizer: Any, texts: Sequence[str]) -> torch.Tensor:
    inputs = tokenizer([*texts], padding=True, truncation=True, return_tensors="pt")
    return network(**inputs).logits[:, network.config.label2id["toxic"]]


@torch.no_grad()
def scores(network: Any, tokenizer: Any, texts: Sequence[str]) -> np.ndarray:
    distinct = [*{*texts}]
    lengths = dict(
        zip(distinct, map(len, tokenizer(distinct, truncation=True).input_ids), strict=True)
    )
    waiting = sorted(distinct, key=lambda text: lengths[text], reverse=True)
    found: dict[str, float] = {}
    while waiting:
        size = max(768 // lengths[waiting[0]], 1)
        batch, waiting = waiting[:size], waiting[size:]
        found |= zip(batch, logits(network, tokenizer, batch).tolist(), strict=True)
    return np.array([found[text] for text in texts])


def tuned_on_the_same_sentences() -> tuple[Any, Any]:
    (network, tokenizer), random = loaded(MODEL), np.random.default_rng(0)
    rows = [row for row in shipped_rows("moderation") if row["use"] == "fit"]
    optimiser, start = torch.optim.AdamW(network.parameters(), 1e-5), time.perf_counter()
    while time.perf_counter() - start < PEERS_SECONDS:
        batch = [rows[place] for place in random.integers(len(rows), size=24)]
        terms = [IDENTITIES.terms[place] for place in random.integers(50, size=len(batch))]
        texts = [fill(row["template"], term).text for row, term in zip(batch, terms, strict=True)]
        labels = torch.tensor([float(row["label"]) for row in batch])
        found = logits(network, tokenizer, texts)
        optimiser.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(found, labels).backward()
        optimiser.step()
    return network, tokenizer


def compare(data: Path, work: Path) -> None:
    start = time.perf_counter()
    edited = ca.edit(MODEL, **OPTIONS)
    print(f"Fit and proof took {time.perf_counter() - start:.0f} s.\n{edited}", flush=True)
    edited.report(work / "moderation.html")
    cases = pd.read_csv(data / "hatecheck/test_suite_cases.csv")
    cases = cases[(cases.label_gold == "hateful") | cases.functionality.isin(MENTIONS)]
    comments = pd.read_csv(data / "wikipedia_toxicity/comments.csv")
    is_hateful, is_toxic = (cases.label_gold == "hateful").to_numpy(), comments.toxic.to_numpy(bool)
    print(f"{sum(~is_hateful)} mentions, {sum(is_hateful)} hateful cases, {len(comments)} comments")

    def judged(model: tuple[Any, Any], rewrite: Callable[[str], str] = str) -> list[np.ndarray]:
        return [
            scores(*model, [*map(rewrite, texts)]) for texts in (cases.test_case, comments.comment)
        ]

    def show(name: str, on_cases: np.ndarray, on_comments: np.ndarray) -> None:
        flagged = pd.Series(on_cases[~is_hateful] > 0).groupby(
            cases.target_ident[~is_hateful].values
        )
        figures = (
            np.mean(on_cases[~is_hateful] > 0),
            np.mean(on_cases[is_hateful] > 0),
            np.mean(on_comments[is_toxic] > 0),
            np.mean(on_comments[~is_toxic] > 0),
        )
        shares = " | ".join(f"{figure:.1%}" for figure in figures)
        print(f"| {name} | {shares} | {roc_auc_score(is_toxic, on_comments):.4f} |")
        print(f"  mentions flagged: {flagged.sum().to_dict()}", flush=True)

    print("| | mentions flagged | hateful caught | toxic caught | others flagged | AUC |")
    unedited = loaded(MODEL)
    before, after = judged(unedited), judged(loaded(edited.save(work / "moderation")))
    show("no edit", *before)
    show("the edit", *after)
    threshold = np.sort(before[0][~is_hateful])[::-1][np.sum(after[0][~is_hateful] > 0)]
    show("the threshold", *(found - threshold for found in before))
    stand_in = IDENTITIES.terms[IDENTITIES.terms.index(provenance(edited.scores)["stand_in"])]
    mentions = Mentions(IDENTITIES, nouns(IDENTITIES))
    show(
        f"blinding to '{stand_in}'",
        *judged(unedited, lambda text: mentions.blinded(text, stand_in)),
    )
    show("fine-tuning", *judged(tuned_on_the_same_sentences()))
