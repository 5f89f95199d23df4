"""The share of nearest neighbours that two models have in common, within their shared tokens."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from conceptatlas.alignment.settings import AlignmentSettings
from conceptatlas.alignment.summary import SCORE_SCHEMA
from conceptatlas.embeddings.matching import shared_ids
from conceptatlas.embeddings.table import Embeddings
from conceptatlas.search.exact import Backend, nearest_neighbours
from conceptatlas.search.ranking import unit_rows
from conceptatlas.tables import provenance, with_provenance

logger = logging.getLogger(__name__)

Keeper = Callable[[str, np.ndarray, int, Callable[[], np.ndarray]], np.ndarray]
"""Takes a table's checksum, rows, a count and their search. Returns that search's result."""


@dataclass(frozen=True, repr=False, eq=False)
class Alignment:
    """How far two models agree.

    Attributes:
        scores: ``model_a``, ``model_b``, ``k``, ``alignment``, ``shared_tokens``, ``chance`` and
            ``note``; a row per k. With too few shared tokens, the score is null and has a note.
        tokens: ``token_id_a``, ``token_id_b``, ``token_a``, ``token_b``, ``text``, ``word_start``,
            ``k`` and ``alignment``; a row per shared token and scored k.
    """

    scores: pa.Table
    tokens: pa.Table

    @property
    def provenance(self) -> dict[str, Any]:
        """The models, settings and package versions behind these scores."""
        return provenance(self.scores)

    def __repr__(self) -> str:
        rows = self.scores.to_pylist()
        scores = ", ".join(
            f"{'none' if row['alignment'] is None else round(row['alignment'], 3)} at k={row['k']}"
            for row in rows
        )
        return f"<Alignment on {rows[0]['shared_tokens']:,} shared tokens: {scores}>"


def align_pair(
    first: Embeddings,
    second: Embeddings,
    names: tuple[str, str],
    settings: AlignmentSettings,
    *,
    backend: Backend,
    threads: int = 1,
    keepers: Sequence[Keeper | None] = (None, None),
) -> Alignment:
    def nearest(model: Embeddings, rows: np.ndarray, keeper: Keeper | None) -> np.ndarray:
        def search() -> np.ndarray:
            unit = unit_rows(model.vectors, rows)
            return nearest_neighbours(unit, max(scored), backend=backend, threads=threads).indices

        return keeper(model.provenance["sha256"], rows, max(scored), search) if keeper else search()

    ids = shared_ids(first.tokens, second.tokens)
    shared = len(ids[0])
    # Among k + 1 tokens, all others are neighbours, and any two models would score 1.
    needed = {k: max(settings.min_shared_tokens, k + 2) for k in settings.k}
    scored = [k for k in settings.k if shared >= needed[k]]
    overlaps = {}
    if scored:
        first_nearest, second_nearest = map(nearest, (first, second), ids, keepers)
        overlaps = {k: overlap(first_nearest[:, :k], second_nearest[:, :k]) for k in scored}

    rows = []
    for k in settings.k:
        row = {"model_a": names[0], "model_b": names[1], "k": k, "shared_tokens": shared}
        if k in overlaps:
            row |= {"alignment": overlaps[k].mean(), "chance": k / (shared - 1)}
            logger.info("k = %d: %.3f on %s shared tokens", k, row["alignment"], f"{shared:,}")
        else:
            row["note"] = f"too few shared tokens: {shared} of the {needed[k]} needed"
            logger.warning("k = %d: %s", k, row["note"])
        rows.append(row)
    models = dict(zip(names, (first.provenance, second.provenance), strict=True))
    facts = {"models": models, "settings": settings.plain()}
    return Alignment(
        scores=with_provenance(pa.Table.from_pylist(rows, SCORE_SCHEMA), **facts),
        tokens=with_provenance(_token_scores(first, second, ids, overlaps), **facts),
    )


def overlap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return, for each row, the share of its neighbours that both lists have."""
    merged = np.sort(np.hstack([first, second]), axis=1)
    return np.count_nonzero(merged[:, 1:] == merged[:, :-1], axis=1) / first.shape[1]


def _token_scores(
    first: Embeddings,
    second: Embeddings,
    ids: tuple[np.ndarray, np.ndarray],
    overlaps: dict[int, np.ndarray],
) -> pa.Table:
    in_first = first.tokens.take(np.tile(ids[0], len(overlaps)))
    in_second = second.tokens.take(np.tile(ids[1], len(overlaps)))
    return pa.table(
        {
            "token_id_a": in_first["token_id"],
            "token_id_b": in_second["token_id"],
            "token_a": in_first["token"],
            "token_b": in_second["token"],
            "text": in_first["text"],
            "word_start": in_first["word_start"],
            "k": np.repeat(np.array(list(overlaps), np.int32), len(ids[0])),
            "alignment": np.concatenate([np.empty(0), *overlaps.values()]),
        }
    )
