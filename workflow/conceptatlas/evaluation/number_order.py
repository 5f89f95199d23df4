"""Whether numbers lie in order: the share of x that are near both x - 1 and x + 1 (table 2)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from conceptatlas.evaluation.numerals import Numeral, read_numeral
from conceptatlas.evaluation.partitions import ClusteredEmbeddings, Partitions
from conceptatlas.evaluation.settings import NullSettings
from conceptatlas.evaluation.words import Words
from conceptatlas.search.exact import nearest_neighbours
from conceptatlas.search.ranking import unit_rows

_STRICTNESS = (1, 3, 5)
_READINGS = {"literal": 1, "each_side": 2}  # neighbours per unit of strictness
_COUNTED_IN_ONES = ("integer", "year")
_SMALLEST_GROUP = 10
_SCHEMA = pa.schema(
    {
        "group": pa.string(),
        "k": pa.int32(),
        "community": pa.string(),
        "kind": pa.string(),
        "word_start": pa.bool_(),
        "lowest": pa.float64(),
        "highest": pa.float64(),
        "size": pa.int64(),
        "scored": pa.int64(),
        "strictness": pa.int32(),
        "reading": pa.string(),
        "order": pa.float64(),
        "shuffled": pa.float64(),
    }
)


def number_order(
    model: ClusteredEmbeddings, ranges: Sequence[Sequence[int]], settings: NullSettings
) -> pa.Table:
    vectors, words, partitions = model.embeddings.vectors, model.words, model.partitions
    numerals = {row: found for row, text in enumerate(words.texts) if (found := read_numeral(text))}
    records = []
    for described, rows in _groups(numerals, words, partitions, ranges):
        # Of two spellings of one value, the lower token id stands for it.
        values, first = np.unique([numerals[row].value for row in rows], return_index=True)
        if len(values) < _SMALLEST_GROUP:
            continue
        unit = unit_rows(vectors, partitions.token_ids[np.array(rows)[first]])
        extent = {"lowest": values[0], "highest": values[-1], "size": len(values)}
        in_ones = described["kind"] in _COUNTED_IN_ONES
        records += [
            described | extent | score for score in _scores(unit, values, in_ones, settings)
        ]
    table = pa.Table.from_pylist(records, _SCHEMA)
    return partitions.with_provenance(table, settings=settings.plain() | {"number_ranges": ranges})


def _groups(
    numerals: dict[int, Numeral],
    words: Words,
    partitions: Partitions,
    ranges: Sequence[Sequence[int]],
) -> Iterator[tuple[dict[str, Any], list[int]]]:
    """Yield the ranges, the kinds, and the communities that are mostly numbers.

    Numbers that start a word and those that do not are different tokens, and are scored apart.
    """
    forms: dict[tuple[str, bool], list[int]] = defaultdict(list)
    for row, numeral in numerals.items():
        forms[numeral.kind, words.starts[row]].append(row)
    for low, high in ranges:
        for start in (True, False):
            whole = (row for kind in _COUNTED_IN_ONES for row in forms.get((kind, start), []))
            rows = [row for row in whole if low <= numerals[row].value <= high]
            yield {"group": f"{low}-{high}", "kind": "integer", "word_start": start}, rows
    is_numeral = np.isin(np.arange(len(words.texts)), list(numerals))
    mostly_numbers = partitions.members @ is_numeral > partitions.sizes / 2
    candidates = np.flatnonzero(mostly_numbers & (partitions.sizes >= _SMALLEST_GROUP))
    for (kind, start), rows in sorted(forms.items()):
        yield {"group": "all", "kind": kind, "word_start": start}, rows
    for community, named in zip(candidates, partitions.table(candidates).to_pylist(), strict=True):
        for (kind, start), rows in sorted(forms.items()):
            inside = np.intersect1d(np.array(rows), partitions.tokens_of(int(community))).tolist()
            yield {"group": "community", "kind": kind, "word_start": start, **named}, inside


def _scores(
    unit: np.ndarray, values: np.ndarray, in_ones: bool, settings: NullSettings
) -> Iterator[dict[str, Any]]:
    """Score rows that are sorted by value. Prices and times have gaps, so there the next value
    in the group stands for x + 1."""
    middle = np.arange(1, len(values) - 1)
    if in_ones:
        middle = middle[values[2:] - values[:-2] == 2]
    if not len(middle):
        return
    deepest = max(_STRICTNESS) * max(_READINGS.values())
    neighbours = nearest_neighbours(unit, deepest).indices

    def neighbours_needed(row_of_value: np.ndarray) -> np.ndarray:
        found = [
            neighbours[row_of_value[middle + step]] == row_of_value[middle, None]
            for step in (-1, 1)
        ]
        ranks = [np.where(hits.any(axis=1), hits.argmax(axis=1), deepest) for hits in found]
        return np.max(ranks, axis=0) + 1

    random = np.random.default_rng(settings.seed)
    needed = neighbours_needed(np.arange(len(values)))
    by_chance = np.array(
        [neighbours_needed(random.permutation(len(values))) for _ in range(settings.shuffles)]
    )
    for reading, factor in _READINGS.items():
        for strictness in _STRICTNESS:
            yield {
                "scored": len(middle),
                "strictness": strictness,
                "reading": reading,
                "order": np.mean(needed <= strictness * factor),
                "shuffled": np.mean(by_chance <= strictness * factor),
            }
