"""A readable name for each community, from its best label and its most central tokens."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.core.parallel import blocks
from conceptatlas.evaluation.partitions import ClusteredEmbeddings, Partitions, first_of_each
from conceptatlas.evaluation.significance import divergence
from conceptatlas.evaluation.words import Words, folded
from conceptatlas.io.text import printable
from conceptatlas.search.ranking import unit_rows

_CENTRAL_KEPT = 20
_TOKENS_IN_NAME = 3
_LONGEST_SHOWN = 24
_COLUMNS_PER_PASS = 256
_PHRASES = {
    ("names", "overall"): "personal names",
    ("names", "part"): "{} names",
    ("names", "gender"): "{} first names",
    ("names", "country"): "names of {}",
    ("names", "region"): "names of {}",
    ("names", "first_name_country"): "first names of {}",
    ("names", "last_name_country"): "last names of {}",
    ("places", "overall"): "places",
    ("places", "kind"): "{} names",
    ("places", "country"): "places in {}",
    ("places", "region"): "places in {}",
    ("names_or_places", "overall"): "names and places",
    ("numbers", "kind"): "numbers ({})",
}
_WORD_CLASSES = {"noun": "nouns", "verb": "verbs", "adj": "adjectives", "adv": "adverbs"}


def name_table(model: ClusteredEmbeddings, precision: pa.Table | None) -> pa.Table:
    words, partitions = model.words, model.partitions
    central = _central_tokens(model.embeddings.vectors, partitions)
    labels = _best_labels(partitions, precision)
    names = []
    for rows, label in zip(central, labels.to_pylist(), strict=True):
        examples = ", ".join(_examples(words, rows))
        names.append(f"{_phrase(label)}: {examples}" if label["label"] else examples)
    table = partitions.table(
        members_hash=partitions.hierarchy.tree["members_hash"],
        name=names,
        **{column: labels[column] for column in labels.column_names},
        central_ids=pa.array(
            [partitions.token_ids[rows] for rows in central], pa.list_(pa.int64())
        ),
    )
    return partitions.with_provenance(table)


def _central_tokens(vectors: np.ndarray, partitions: Partitions) -> list[np.ndarray]:
    """Return each community's first members along the way from the vocabulary's mean to its own.

    By plain cosine, rows that sit at the centre of everything would lead every community.
    """
    unit = unit_rows(vectors, partitions.token_ids)
    members = partitions.members.astype(np.float32)
    closeness = np.zeros(partitions.levels.shape)
    for columns in blocks(unit.shape[1], _COLUMNS_PER_PASS):
        part = np.ascontiguousarray(unit[:, columns])
        leaning = members @ part / partitions.sizes[:, None].astype(np.float32) - part.mean(axis=0)
        for depth, level in enumerate(partitions.levels):
            closeness[depth] += np.einsum("ij,ij->i", part, leaning[level])
    order = np.lexsort((-closeness.ravel(), partitions.levels.ravel())) % len(unit)
    return [rows[:_CENTRAL_KEPT] for rows in np.split(order, members.indptr[1:-1])]


def _best_labels(partitions: Partitions, precision: pa.Table | None) -> pa.Table:
    """Choose, of the significant labels that most members carry, the furthest from its base rate.

    The user's own labels go first.
    """
    if precision is None:
        return pa.table(
            dict.fromkeys(
                ("reference", "facet", "label"), pa.nulls(len(partitions.sizes), pa.string())
            )
        )
    fitting = precision.filter(pc.field("significant") & (pc.field("precision") > 0.5))
    paths = partitions.hierarchy.tree["community"].combine_chunks()
    community = pc.index_in(fitting["community"], paths).to_numpy()
    is_own = pc.equal(fitting["facet"], "label").to_numpy()
    evidence = divergence(fitting["precision"].to_numpy(), fitting["base_rate"].to_numpy())
    says_more = pc.ends_with(fitting["facet"], "_name_country").to_numpy()
    best = first_of_each(community, ~is_own, -evidence, ~says_more)
    chosen = np.full(len(paths), -1)
    chosen[community[best]] = best
    return fitting.select(["reference", "facet", "label"]).take(pa.array(chosen, mask=chosen < 0))


def _phrase(row: dict[str, Any]) -> str:
    label = row["label"]
    if row["reference"] == "wordnet" and row["facet"] == "category":
        part, _, topic = label.partition(".")
        has_topic = part in ("noun", "verb") and topic != "Tops"
        return f"{_WORD_CLASSES[part]} of {topic}" if has_topic else _WORD_CLASSES[part]
    if row["reference"] == "wordnet":
        return re.sub(r" \(\d+\)$", "", label)  # the number of the sense
    return _PHRASES.get((row["reference"], row["facet"]), "{}").format(label)


def _examples(words: Words, rows: Sequence[int] | np.ndarray) -> list[str]:
    """Return the first tokens, each spelling once."""
    distinct: dict[str, int] = {}
    for row in rows:
        distinct.setdefault(folded(words.texts[row]), row)
    shown = (printable(words.shown(row)) for row in list(distinct.values())[:_TOKENS_IN_NAME])
    return [text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}…" for text in shown]
