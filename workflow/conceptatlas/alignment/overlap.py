"""How far two models agree on the neighbours of their shared tokens, by each chosen measure."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa

from conceptatlas.alignment.measures.alignment import Neighbourhoods
from conceptatlas.alignment.settings import AlignmentSettings
from conceptatlas.alignment.summary import score_schema
from conceptatlas.embeddings.table import Embeddings, shared_ids
from conceptatlas.io.tables import provenance, with_provenance
from conceptatlas.search.exact import Backend, nearest_neighbours
from conceptatlas.search.ranking import unit_rows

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
    by_token: dict[str, dict[int, np.ndarray]] = {column: {} for column in settings.columns}
    if scored:
        found = list(
            zip((first, second), ids, map(nearest, (first, second), ids, keepers), strict=True)
        )
        for column, k in product(by_token, scored):
            sides = (
                Neighbourhoods(model.vectors, rows, near[:, :k]) for model, rows, near in found
            )
            measure = import_module(f"conceptatlas.alignment.measures.{column}")
            by_token[column][k] = measure.per_token(*sides)

    rows = []
    for k in settings.k:
        row = {"model_a": names[0], "model_b": names[1], "k": k, "shared_tokens": shared}
        if k in scored:
            row |= {column: scores[k].mean() for column, scores in by_token.items()}
            row["chance"] = k / (shared - 1)
            logger.info("k = %d: %.3f on %s shared tokens", k, row["alignment"], f"{shared:,}")
        else:
            row["note"] = f"too few shared tokens: {shared} of the {needed[k]} needed"
            logger.warning("k = %d: %s", k, row["note"])
        rows.append(row)
    models = dict(zip(names, (first.provenance, second.provenance), strict=True))
    facts = {"models": models, "settings": settings.plain()}
    return Alignment(
        scores=with_provenance(pa.Table.from_pylist(rows, score_schema(settings)), **facts),
        tokens=with_provenance(_token_scores(first, second, ids, by_token), **facts),
    )


def _token_scores(
    first: Embeddings,
    second: Embeddings,
    ids: tuple[np.ndarray, np.ndarray],
    by_token: dict[str, dict[int, np.ndarray]],
) -> pa.Table:
    ks = list(by_token["alignment"])
    in_first = first.tokens.take(np.tile(ids[0], len(ks)))
    in_second = second.tokens.take(np.tile(ids[1], len(ks)))
    return pa.table(
        {
            "token_id_a": in_first["token_id"],
            "token_id_b": in_second["token_id"],
            "token_a": in_first["token"],
            "token_b": in_second["token"],
            "text": in_first["text"],
            "word_start": in_first["word_start"],
            "k": np.repeat(np.array(ks, np.int32), len(ids[0])),
        }
        | {column: np.concatenate([np.empty(0), *by_token[column].values()]) for column in by_token}
    )
