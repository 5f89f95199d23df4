"""Two models for the page: each shared token's score, and the concepts at both ends of it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.evaluation.partitions import Partitions
from conceptatlas.io.text import first_few

FEWEST_SHARED = 10
_CONCEPTS_PER_END = 15
_UNSHARED = 255


def pair_data(
    tokens: pa.Table, sides: Sequence[Partitions], names: Sequence[pa.Table]
) -> dict[str, Any]:
    """``tokens`` has the pair's scores. ``sides`` and ``names`` have one entry for each model."""
    by_k, twins = {}, np.full(len(sides[0].token_ids), -1, np.int32)
    for k in tokens["k"].unique().to_pylist():
        scored = tokens.filter(pc.field("k") == k)
        scores = scored["alignment"].to_numpy()
        rows = [
            np.searchsorted(side.token_ids, scored[column].to_numpy())
            for side, column in zip(sides, ("token_id_a", "token_id_b"), strict=True)
        ]
        percent = np.full(len(sides[0].token_ids), _UNSHARED, np.uint8)
        percent[rows[0]] = np.round(100 * scores)
        twins[rows[0]], texts = rows[1], scored["text"].to_pylist()
        concepts = [
            list(_levels(*side, scores, texts)) for side in zip(sides, names, rows, strict=True)
        ]
        by_k[k] = {"percent": percent, "concepts": concepts}
    return {"byK": by_k, "twins": twins, "fewestShared": FEWEST_SHARED, "unshared": _UNSHARED}


def _levels(
    side: Partitions, names: pa.Table, rows: np.ndarray, scores: np.ndarray, texts: list[str]
) -> Iterator[dict[str, Any]]:
    def examples(community: int, level: np.ndarray) -> str:
        """Name it by the tokens that were scored, the most central first."""
        places = np.flatnonzero(level[rows] == community)
        is_central = np.isin(side.token_ids[rows[places]], names["central_ids"][community].as_py())
        return first_few(
            [texts[place] for place in places[np.argsort(~is_central, kind="stable")][:4]]
        )

    for k, level in zip(side.ks, side.levels, strict=True):
        shared = np.bincount(level[rows])
        means = np.bincount(level[rows], scores) / np.maximum(shared, 1)
        ranked = np.flatnonzero(shared >= FEWEST_SHARED)
        ranked = ranked[np.argsort(-means[ranked], kind="stable")]
        half = (len(ranked) + 1) // 2  # so that no community stands at both ends
        ends = {"most": ranked[:half], "least": ranked[half:][::-1]}
        listed = {
            end: [
                {key: names[key][row].as_py() for key in ("community", "name")}
                | {"size": int(side.sizes[row]), "shared": int(shared[row])}
                | {"alignment": means[row], "examples": examples(row, level)}
                for row in found[:_CONCEPTS_PER_END].tolist()
            ]
            for end, found in ends.items()
        }
        yield {"k": k, "ranked": len(ranked), **listed}
