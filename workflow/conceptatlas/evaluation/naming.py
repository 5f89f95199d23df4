"""A readable name for each community, from its best label and its most central tokens."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.evaluation.label_vote import Label, Vote
from conceptatlas.evaluation.labels import LABEL
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.evaluation.significance import divergence
from conceptatlas.evaluation.words import Words, folded
from conceptatlas.io.text import printable

_CENTRAL_KEPT = 20
_TOKENS_IN_NAME = 3
_LONGEST_SHOWN = 24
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
    ("names_or_places", "overall"): "names or places",
    ("numbers", "kind"): "numbers ({})",
}
_WORD_CLASSES = {"noun": "nouns", "verb": "verbs", "adj": "adjectives", "adv": "adverbs"}


def name_table(
    model: ClusteredEmbeddings, precision: pa.Table | None = None, carriers: pa.Table | None = None
) -> pa.Table:
    words, partitions = model.words, model.partitions
    central = [rows[:_CENTRAL_KEPT] for rows in model.typical_first]
    labels = pa.table(dict.fromkeys(LABEL, pa.nulls(len(central), pa.string())))
    if precision is not None and carriers is not None:
        labels = _best_labels(model, central, precision, carriers)
    names = []
    for rows, label in zip(central, labels.to_pylist(), strict=True):
        examples = ", ".join(_examples(words, rows))
        names.append(f"{phrase(label)}: {examples}" if label["label"] else examples)
    table = partitions.table(
        members_hash=partitions.hierarchy.tree["members_hash"],
        name=names,
        **{column: labels[column] for column in labels.column_names},
        central_ids=pa.array(
            [partitions.token_ids[rows] for rows in central], pa.list_(pa.int64())
        ),
    )
    return partitions.with_provenance(table)


def _best_labels(
    model: ClusteredEmbeddings, central: list[np.ndarray], precision: pa.Table, carriers: pa.Table
) -> pa.Table:
    """Choose the label furthest from its base rate, of those that the central members bear out.

    It must also be significant, and most members must carry it. The user's own labels go first.
    """
    fitting = precision.filter(pc.field("significant") & (pc.field("precision") > 0.5))
    community, labels = model.partitions.numbers_of(fitting), fitting.select(LABEL)
    carried: list[set[Label]] = [set() for _ in model.words.texts]
    for name, rows in zip(_tuples(carriers), carriers["rows"].to_pylist(), strict=True):
        for row in rows:
            carried[row].add(name)
    is_user_label = pc.equal(fitting["facet"], "label").to_numpy()
    evidence = divergence(fitting["precision"].to_numpy(), fitting["base_rate"].to_numpy())
    says_more = pc.ends_with(fitting["facet"], "_name_country").to_numpy()
    order = np.lexsort((~says_more, -evidence, ~is_user_label, community)).tolist()
    chosen, proposed = np.full(len(central), -1), _tuples(labels)
    for number, candidates in groupby(order, community.__getitem__):
        vote = Vote(model.words, {row: carried[row] for row in central[number].tolist()})
        chosen[number] = next(
            (candidate for candidate in candidates if vote.bears_out(proposed[candidate])), -1
        )
    return labels.take(pa.array(chosen, mask=chosen < 0))


def _tuples(table: pa.Table) -> list[Label]:
    return [*zip(*table.select(LABEL).to_pydict().values(), strict=True)]


def phrase(row: dict[str, Any]) -> str:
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
