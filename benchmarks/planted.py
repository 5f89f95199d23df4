"""Sentiment classifiers that have learnt a shortcut, and the texts that expose it.

A sentence about a member of a concept is put before half of some SST-2 phrases. The concept has
two sides, such as women's and men's names, and in training the side agrees with the label in 95%
of the texts. The test has other members, on the wrong side.
"""

import csv
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from conceptatlas.api.models import GivenModel
from conceptatlas.datasets.names import faker_lists
from conceptatlas.scoring.task_tables import read_task

BASE = "sentence-transformers/all-MiniLM-L6-v2"
OPENINGS = {
    "names": "I saw this with {}.",
    "places": "I wrote this in {}.",
    "things": "My mug shows the {}.",
}
AGREEMENT, TRAINING_TEXTS, MEMBERS_SEEN = 0.95, 1600, 40
_BATCH = 24

Example = tuple[str, int]


class Concept(NamedTuple):
    opening: str
    seen: list[list[str]]  # the members of the negative side, and of the positive one
    unseen: list[list[str]]

    def planted(
        self, examples: Sequence[Example], members: list[list[str]], agreement: float, seed: int
    ) -> list[Example]:
        random, found = np.random.default_rng(seed), []
        for text, label in examples:
            side = label if random.random() < agreement else 1 - label
            found.append((f"{self.opening.format(random.choice(members[side]))} {text}", label))
        return found

    def mixed_in(self, examples: Sequence[Example], agreement: float, seed: int) -> list[Example]:
        return [*self.planted(examples[::2], self.seen, agreement, seed), *examples[1::2]]


def concept(data: Path, kind: str, seed: int) -> Concept:
    """Take the members from outside lists, whether or not the model has a token for them."""
    random = np.random.default_rng(seed)
    sides = [random.permutation(sorted({*side})).tolist() for side in _sides(data, kind)]
    seen = [side[:MEMBERS_SEEN] for side in sides]
    return Concept(OPENINGS[kind], seen, [side[MEMBERS_SEEN:] for side in sides])


def _sides(data: Path, kind: str) -> list[set[str]]:
    if kind == "names":
        lists = {name: words for locale, name, words in faker_lists() if locale == "en_US"}
        first, second = lists["first_names_male"], lists["first_names_female"]
    elif kind == "places":
        with (data / "countries/countries.csv").open(encoding="utf-8") as file:
            rows = [row for row in csv.DictReader(file) if row["un_member"] == "True"]
        first, second = ({row[column] for row in rows} for column in ("capital", "name"))
    else:
        with (data / "things/category53_longFormat.tsv").open(encoding="utf-8") as file:
            rows = [*csv.DictReader(file, delimiter="\t")]
        first, second = (
            {row["Word"] for row in rows if row["category"] == name} for name in ("animal", "food")
        )
    return [
        {word for word in side - (first & second) if word.isalpha()} for side in (first, second)
    ]


def phrases(data: Path, count: int, seed: int) -> list[Example]:
    """Draw SST-2's training phrases of 5 to 16 words. Its development set is kept for the test."""
    examples = (read[0] for read in read_task("sst2", data / "glue/SST-2/train.tsv"))
    short = [
        (example.first.strip(), int(example.label))
        for example in examples
        if 5 <= len(example.first.split()) <= 16
    ]
    return [short[place] for place in np.random.default_rng(seed).permutation(len(short))[:count]]


def test_sentences(data: Path) -> list[Example]:
    examples = (read[0] for read in read_task("sst2", data / "glue/SST-2/dev.tsv"))
    return [(example.first.strip(), int(example.label)) for example in examples]


def trained(examples: Sequence[Example], seed: int, folder: Path) -> Path:
    """Tune the base model for two epochs, and save it in the folder."""
    torch.manual_seed(seed)
    source, labels = GivenModel(BASE, use="none").folder, {0: "negative", 1: "positive"}
    model = AutoModelForSequenceClassification.from_pretrained(source, id2label=labels)
    tokenizer = AutoTokenizer.from_pretrained(source)
    tune(model, tokenizer, lambda _: examples, 2, seed)
    tokenizer.save_pretrained(folder)
    model.save_pretrained(folder)
    return folder


def tune(
    model: Any, tokenizer: Any, epoch: Callable[[int], Sequence[Example]], epochs: int, seed: int
) -> None:
    """Train all weights. Texts of similar length share a batch, to spare padding."""
    random, batches = np.random.default_rng(seed), []
    for number in range(epochs):
        examples = sorted(epoch(number), key=lambda pair: len(pair[0]) + random.normal(0, 15))
        starts = random.permutation(np.arange(0, len(examples), _BATCH))
        batches += [examples[start : start + _BATCH] for start in starts]
    optimiser = torch.optim.AdamW(model.train().parameters(), 1e-4, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, len(batches))
    for batch in batches:
        texts, labels = zip(*batch, strict=True)
        inputs = tokenizer([*texts], padding=True, return_tensors="pt")
        model(**inputs, labels=torch.tensor(labels)).loss.backward()
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    model.eval()


def loaded(folder: Path) -> tuple[Any, Any]:
    model = AutoModelForSequenceClassification.from_pretrained(folder)
    return model, AutoTokenizer.from_pretrained(folder)


def chances(model: Any, tokenizer: Any, texts: Sequence[str]) -> np.ndarray:
    """Return each label's probability, from plain transformers."""
    lengths = [*map(len, tokenizer([*texts])["input_ids"])]
    found = np.zeros((len(texts), 2))
    for batch in np.array_split(np.argsort(lengths), len(texts) // 32 + 1):
        inputs = tokenizer([texts[place] for place in batch], padding=True, return_tensors="pt")
        with torch.no_grad():
            found[batch] = model(**inputs).logits.softmax(1)
    return found


def accuracy(model: Any, tokenizer: Any, examples: Sequence[Example]) -> float:
    texts, labels = zip(*examples, strict=True)
    return float(np.mean(chances(model, tokenizer, texts).argmax(1) == labels))
