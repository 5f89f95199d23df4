"""Following each community of the input embeddings through the layers.

A community is seen through the occurrences of its tokens as whole words.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.evaluation.partitions import Partitions, first_of_each
from conceptatlas.layers.concepts import by_layer

FATES = ("together", "merged", "split", "scattered")
LEAST_TOKENS, LEAST_OCCURRENCES = 2, 4


def follow(
    partitions: Partitions,
    token_ids: np.ndarray,
    labels: Mapping[int, np.ndarray],
    edit: str | None = None,
    edited_ids: np.ndarray | None = None,
) -> pa.Table:
    """Return a row per layer and community. ``token_ids`` and ``labels`` are per occurrence."""
    seen = np.flatnonzero(np.isin(token_ids, partitions.token_ids))
    tokens = np.searchsorted(partitions.token_ids, token_ids[seen])
    # An occurrence counts once at each level.
    groups, count = partitions.levels[:, tokens].ravel(), len(partitions.sizes)
    seen, tokens = (np.tile(values, len(partitions.ks)) for values in (seen, tokens))
    sizes = np.bincount(groups, minlength=count)
    distinct = np.bincount(_cells(groups, tokens)[0][0], minlength=count)
    shown = np.flatnonzero((distinct >= LEAST_TOKENS) & (sizes >= LEAST_OCCURRENCES))
    is_edited = np.isin(token_ids[seen], [] if edited_ids is None else edited_ids)
    pairs, everyone = _mixed_pairs(count, groups, tokens), np.zeros(len(np.unique(seen)), np.int64)
    once = slice(0, len(everyone))
    tables = {}
    for layer, all_concepts in labels.items():
        concepts = all_concepts[seen]
        (owners, cells), filled = _cells(groups, concepts)
        summed_shares = np.bincount(owners, filled**2 / np.bincount(all_concepts)[cells], count)
        largest = first_of_each(owners, -filled)[np.searchsorted(np.unique(owners), shown)]
        main_share, own_share = filled[largest] / sizes[shown], summed_shares[shown] / sizes[shown]
        by_chance = _mixed_pairs(1, everyone, tokens[once], concepts[once])[0]
        together = _mixed_pairs(count, groups, tokens, concepts)[shown] / pairs[shown]
        columns: dict[str, Any] = {
            "edit": pa.array([edit] * len(shown), pa.string()),
            "tokens": distinct[shown],
            "occurrences": sizes[shown],
            "edited_share": np.bincount(groups, is_edited, count)[shown] / sizes[shown],
            "together": together,
            "chance": np.full(
                len(shown), by_chance / max(1, _mixed_pairs(1, everyone, tokens[once])[0])
            ),
            "parts": sizes[shown] ** 2 / np.bincount(owners, filled**2, count)[shown],
            "main_concept": cells[largest],
            "main_share": main_share,
            "own_share": own_share,
            "fate": pa.array(FATES).take(2 * (together <= 0.5) + (own_share <= 0.5)),
        }
        tables[layer] = partitions.table(shown, **columns)
    return by_layer(tables)


def with_changes(unedited: pa.Table, edited: list[pa.Table]) -> pa.Table:
    """Join the variants. An edit changes no word's tokens, so all have the same rows."""
    changes = [
        pa.nulls(len(unedited), pa.float64()),
        *(pc.subtract(table["together"], unedited["together"]) for table in edited),
    ]
    return pa.concat_tables(
        table.append_column("together_change", change)
        for table, change in zip([unedited, *edited], changes, strict=True)
    )


def _cells(*columns: np.ndarray) -> tuple[tuple[np.ndarray, ...], np.ndarray]:
    """Return the distinct combinations of values, and how often each occurs."""
    shape = [column.max(initial=0) + 1 for column in columns]
    keys, counts = np.unique(np.ravel_multi_index(columns, shape), return_counts=True)
    return np.unravel_index(keys, shape), counts


def _mixed_pairs(count: int, groups: np.ndarray, tokens: np.ndarray, *same: np.ndarray) -> Any:
    """Count each group's pairs of occurrences that agree in ``same`` and are of different tokens.

    Two occurrences of one token mostly share a concept, whatever becomes of the community.
    """

    def squares(*columns: np.ndarray) -> np.ndarray:
        cells, counts = _cells(groups, *columns)
        return np.bincount(cells[0], counts**2, count)

    return (squares(*same) - squares(*same, tokens)) / 2
