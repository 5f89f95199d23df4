"""Aligning concepts with tags: a concept aligns when nearly all of its occurrences carry one."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from conceptatlas.io.tables import provenance
from conceptatlas.layers.concepts import by_layer, labels_by_layer, of_layer
from conceptatlas.layers.settings import PuritySettings
from conceptatlas.layers.tagsets import ANY, COMBINATION, SURFACE, Tagset

SHUFFLES = 10
MOST_COMBINED = 3
_HIGHEST_COMBINED_BASE_RATE = 0.5
# A concept of one word aligns with that word's spelling and tags, and says nothing new.
VARIED_FROM_WORDS = 5

_MATCH = pa.schema(
    {"concept": pa.int64(), "tagset": pa.string(), "tag": pa.string(), "share": pa.float64()}
)
_EXPLANATION = pa.schema(
    {"status": pa.string(), "tagset": pa.string(), "tags": pa.list_(pa.string())}
    | {"share": pa.float64()}
)


class Cover(NamedTuple):
    """Each step adds the tag that most of a concept's remaining occurrences carry."""

    tags: np.ndarray  # [step, concept]
    shares: np.ndarray  # [step, concept], covered so far


def align_concepts(
    concepts: pa.Table, members: pa.Table, tagsets: dict[str, Tagset], settings: PuritySettings
) -> dict[str, pa.Table]:
    """Return the tables ``alignment``, ``matches`` and ``explanations``."""
    parts: dict[str, dict[int, pa.Table]] = {"alignment": {}, "matches": {}, "explanations": {}}
    for layer, labels in labels_by_layer(members).items():
        layer_concepts = of_layer(concepts, layer)
        random = np.random.default_rng([settings.seed, layer])
        covers = _covers(labels, tagsets)
        aligned = _aligned(covers, settings.purity)
        shuffled = [
            _aligned(_covers(random.permutation(labels), tagsets), settings.purity)
            for _ in range(SHUFFLES)
        ]
        is_varied = layer_concepts["distinct_words"].to_numpy() >= VARIED_FROM_WORDS
        counts = [
            {
                "tagset": name,
                "concepts": len(layer_concepts),
                "aligned": int(found.sum()),
                "shuffled": float(np.mean([other[name].sum() for other in shuffled])),
                "varied_concepts": int(is_varied.sum()),
                "varied_aligned": int((found & is_varied).sum()),
            }
            for name, found in aligned.items()
        ]
        matches = [
            {"concept": concept, "tagset": name, "tag": tagsets[name].tags[found.tags[0, concept]]}
            | {"share": found.shares[0, concept]}
            for name, found in covers.items()
            for concept in np.flatnonzero(aligned[name])
        ]
        reasons = [
            _explanation(row, covers, tagsets, settings.purity)
            for row in range(len(layer_concepts))
        ]
        explanations = layer_concepts.select(
            ["concept", "size", "distinct_words", "words"]
        ).to_pydict()
        explained = pa.Table.from_pylist(reasons, _EXPLANATION)
        parts["alignment"][layer] = pa.Table.from_pylist(counts)
        parts["matches"][layer] = pa.Table.from_pylist(matches, _MATCH)
        parts["explanations"][layer] = pa.table(
            explanations | dict(zip(explained.column_names, explained.columns, strict=True))
        )
    return {name: by_layer(tables) for name, tables in parts.items()}


def alignment_headline(alignment: pa.Table, model: str) -> str:
    last = [row for row in alignment.to_pylist() if row["tagset"] == ANY][-1]
    caveat = " (a demonstration only)" * bool(provenance(alignment)["notice"])
    return (
        f"In layer {last['layer']} of {model}, a known tag such as a part of speech explains "
        f"{last['aligned']:,} of the {last['concepts']:,} concepts, and {last['shuffled']:,.0f} "
        f"when the words are shuffled{caveat}."
    )


def cover(labels: np.ndarray, carried: csr_array, steps: int) -> Cover:
    sizes, width = np.bincount(labels), carried.shape[1]
    found = Cover(np.zeros((steps, len(sizes)), np.int64), np.zeros((steps, len(sizes))))
    left = np.arange(len(labels))
    for step in range(steps):
        ones = np.ones(len(left), np.int64)
        counts = csr_array((ones, (labels[left], left)), (len(sizes), len(labels))) @ carried
        filled = np.flatnonzero(np.diff(counts.indptr))
        if len(filled):
            # One maximum finds the largest count and, among equals, the first tag.
            keys = counts.data * width + (width - 1 - counts.indices)
            best = np.maximum.reduceat(keys, counts.indptr[filled])
            found.tags[step, filled] = width - 1 - best % width
            left = left[carried[left, found.tags[step, labels[left]]] == 0]
        found.shares[step] = (sizes - np.bincount(labels[left], minlength=len(sizes))) / sizes
    return found


def _covers(labels: np.ndarray, tagsets: dict[str, Tagset]) -> dict[str, Cover]:
    """Neither spelling nor very common tags are combined: those would cover almost any words."""
    covers = {}
    for name, (_, carried) in tagsets.items():
        covers[name] = found = cover(labels, carried, 1 if name in SURFACE else MOST_COMBINED)
        base_rates = (carried.sum(axis=0) / len(labels))[found.tags].cumsum(axis=0)
        for step in range(1, len(base_rates)):
            too_common = base_rates[step] > _HIGHEST_COMBINED_BASE_RATE
            found.shares[step, too_common] = found.shares[step - 1, too_common]
    return covers


def _aligned(covers: dict[str, Cover], purity: float) -> dict[str, np.ndarray]:
    aligned = {name: found.shares[0] >= purity for name, found in covers.items()}
    with_any = np.any(list(aligned.values()), axis=0)
    combined = np.any([found.shares[-1] >= purity for found in covers.values()], axis=0)
    return aligned | {ANY: with_any, COMBINATION: combined & ~with_any}


def _explanation(
    concept: int, covers: dict[str, Cover], tagsets: dict[str, Tagset], purity: float
) -> dict[str, Any]:
    """The fewest tags win, then meaning over spelling, then the larger share."""
    options = [
        (step, name in SURFACE, -share, name)
        for name, found in covers.items()
        for step, share in enumerate(found.shares[:, concept].tolist())
        if share >= purity
    ]
    if not options:
        return {"status": "unexplained", "tags": []}
    step, _, share, name = min(options)
    tags = [tagsets[name].tags[tag] for tag in covers[name].tags[: step + 1, concept]]
    status = COMBINATION if step else "aligned"
    return {"status": status, "tagset": name, "tags": tags, "share": -share}
