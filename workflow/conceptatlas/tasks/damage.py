"""What an edit does to a tagger: its accuracy, and how far it tags as the unedited one does."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.datasets.conll import entities
from conceptatlas.editing.settings import UNEDITED
from conceptatlas.tasks.bootstrap import Bootstrap
from conceptatlas.tasks.terms import Variant

Tags = list[list[str]]
_DATASETS = {"test": "tagging", "wikipedia": "wikipedia"}


def damage_rows(
    task: str, sentences: pa.Table, predictions: dict[Variant, list[pa.Table]]
) -> Iterator[dict[str, Any]]:
    """Score each variant's predictions, one table per seed. Intervals resample sentences."""
    sentences = sentences.filter(pc.field("split") != "train")
    gold, splits = sentences["tags"].to_pylist(), np.array(sentences["split"].to_pylist())
    is_demo = sentences["is_demo"].to_numpy()
    tags = {
        at: [table["tags"].to_pylist() for table in tables] for at, tables in predictions.items()
    }
    unedited = Variant(task=task)
    edit = next(tables[0] for variant, tables in predictions.items() if variant.arm == "edit")
    has_edited = edit["has_edited_token"].to_numpy()
    metric, count = ("f1", _entity_counts) if task == "ner" else ("accuracy", _word_counts)
    counts = {at: np.array([count(seed, gold) for seed in seeds]) for at, seeds in tags.items()}
    overlaps = {
        variant: np.array([_word_counts(*pair) for pair in zip(seeds, tags[unedited], strict=True)])
        for variant, seeds in tags.items()
    }
    for split, dataset in _DATASETS.items():
        for subset, wanted in (("all", True), ("edited", has_edited)):
            chosen = np.flatnonzero((splits == split) & wanted)
            if not len(chosen):
                continue
            bootstrap = Bootstrap(chosen)
            before = bootstrap.ratio(*counts[unedited][:, chosen].transpose(2, 0, 1))
            for variant in tags:
                scores = {}
                if split == "test":
                    scores[metric] = bootstrap.ratio(*counts[variant][:, chosen].transpose(2, 0, 1))
                if variant.arm != UNEDITED:
                    if split == "test":
                        scores[f"{metric}_change"] = scores[metric].minus(before)
                    scores["overlap"] = bootstrap.ratio(
                        *overlaps[variant][:, chosen].transpose(2, 0, 1)
                    )
                about = variant.row() | {"dataset": dataset, "subset": subset}
                about |= {"clusters": len(chosen), "is_demo": is_demo[chosen].any()}
                yield from (about | {"metric": name, **at.row()} for name, at in scores.items())


def _word_counts(predicted: Tags, gold: list[list[str] | None] | Tags) -> list[tuple[int, int]]:
    """Return each sentence's words that agree, and all its words."""
    return [
        (sum(a == b for a, b in zip(found, truth, strict=True)), len(truth)) if truth else (0, 0)
        for found, truth in zip(predicted, gold, strict=True)
    ]


def _entity_counts(predicted: Tags, gold: list[list[str] | None] | Tags) -> list[tuple[int, int]]:
    """Return the two sums of F1: twice the entities that agree, and those on both sides."""
    pairs = (
        (set(entities(found)), set(entities(truth or [])))
        for found, truth in zip(predicted, gold, strict=True)
    )
    return [(2 * len(found & truth), len(found) + len(truth)) for found, truth in pairs]
