"""What an edit does to a tagger: its accuracy, and how far it tags as the unedited one does."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.core.bootstrap import Bootstrap, Estimate
from conceptatlas.datasets.conll import entities
from conceptatlas.scoring.preferences import Variant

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
        arm: [table["tags"].to_pylist() for table in tables] for arm, tables in predictions.items()
    }
    unedited = Variant(task=task)
    edit = next(tables[0] for variant, tables in predictions.items() if variant.arm == "edit")
    has_edited = edit["has_edited_token"].to_numpy()
    metric, count = ("f1", _entity_counts) if task == "ner" else ("accuracy", _word_counts)
    counts = {arm: np.array([count(seed, gold) for seed in seeds]) for arm, seeds in tags.items()}
    overlaps = {
        variant: np.array([_word_counts(*pair) for pair in zip(seeds, tags[unedited], strict=True)])
        for variant, seeds in tags.items()
    }
    for split, dataset in _DATASETS.items():
        for subset, wanted in (("all", True), ("edited", has_edited)):
            chosen = np.flatnonzero((splits == split) & wanted)
            if not len(chosen):
                continue
            about = {"dataset": dataset, "subset": subset, "clusters": len(chosen)}
            about["is_demo"] = is_demo[chosen].any()
            bootstrap = Bootstrap(chosen)
            scores = _ratios(counts if split == "test" else {}, chosen, bootstrap)
            changes = {variant: score.minus(scores[unedited]) for variant, score in scores.items()}
            overlap = _ratios(overlaps, chosen, bootstrap)
            metrics = {metric: scores, f"{metric}_change": changes, "overlap": overlap}
            for name, found in metrics.items():
                for variant, estimate in found.items():
                    if variant != unedited or name == metric:
                        yield variant.row() | about | {"metric": name} | estimate.row()


def _ratios(
    counts: dict[Variant, np.ndarray], chosen: np.ndarray, bootstrap: Bootstrap
) -> dict[Variant, Estimate]:
    """Each variant has two counts for every seed and sentence."""
    return {
        variant: bootstrap.share(*both[:, chosen].transpose(2, 0, 1))
        for variant, both in counts.items()
    }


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
