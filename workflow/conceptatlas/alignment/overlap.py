"""How far two models agree on the neighbours of their shared tokens, by each chosen measure."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.special import stdtrit

from conceptatlas.alignment.measures import WHOLE_TABLE
from conceptatlas.alignment.measures.alignment import Neighbourhoods
from conceptatlas.alignment.moments import Rows
from conceptatlas.alignment.settings import AlignmentSettings
from conceptatlas.alignment.summary import interval_columns, score_schema
from conceptatlas.embeddings.table import Embeddings, shared_ids
from conceptatlas.evaluation.words import Words
from conceptatlas.io.tables import provenance, with_provenance
from conceptatlas.search.exact import Backend, nearest_neighbours
from conceptatlas.search.ranking import unit_rows

logger = logging.getLogger(__name__)

_JACKKNIFE_GROUPS = 10

Keeper = Callable[[str, np.ndarray, int, Callable[[], np.ndarray]], np.ndarray]
"""Takes a table's checksum, rows, a count and their search. Returns that search's result."""


@dataclass(frozen=True, repr=False, eq=False)
class Alignment:
    """How far two models agree.

    Attributes:
        scores: ``model_a``, ``model_b``, ``k``, ``alignment`` with its interval from ``low`` to
            ``high``, ``shared_tokens``, ``chance`` and ``note``; a row per k. With too few shared
            tokens, the score is null and has a note.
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

    ids = shared_ids(first.tokens, second.tokens, ignore_case=settings.ignore_case)
    shared = len(ids[0])
    # Among k + 1 tokens, all others are neighbours, and any two models would score 1.
    needed = {k: max(settings.min_shared_tokens, k + 2) for k in settings.k}
    scored = [k for k in settings.k if shared >= needed[k]]
    by_token: dict[str, dict[int, np.ndarray]] = {
        column: {} for column in settings.columns if column not in WHOLE_TABLE
    }
    overall: dict[str, Any] = {}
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
        for column in WHOLE_TABLE & {*settings.columns}:
            overall |= _overall(column, (first.vectors, ids[0]), (second.vectors, ids[1]))

    rows = []
    for k in settings.k:
        row = {"model_a": names[0], "model_b": names[1], "k": k, "shared_tokens": shared}
        if k in scored:
            for column, scores in by_token.items():
                row |= overall | _estimate(
                    column, scores[k].mean(), scores[k].std(ddof=1) / shared**0.5, shared
                )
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


def with_caseless(
    exact: Alignment, align: Callable[[AlignmentSettings], Alignment], models: Sequence[Embeddings]
) -> tuple[Alignment, pa.Table]:
    """Beside an uncased model, a cased one's names have no match. Score those pairs both ways.

    Returns:
        The scores with the caseless ones beside them, and the caseless scores of the tokens.
    """
    settings = AlignmentSettings.parse(exact.provenance["settings"])
    if settings.ignore_case or len({Words(model.tokens).is_cased for model in models}) == 1:
        return exact, exact.tokens.slice(0, 0)
    caseless, scores = (
        align(settings.model_copy(update={"ignore_case": True, "measures": ()})),
        exact.scores,
    )
    for name, column in (("caseless_alignment", "alignment"), ("caseless_tokens", "shared_tokens")):
        scores = scores.set_column(scores.column_names.index(name), name, caseless.scores[column])
    return Alignment(scores, exact.tokens), caseless.tokens


def _overall(column: str, first: Rows, second: Rows) -> dict[str, float]:
    """The interval is the jackknife's, over random groups of tokens."""
    order = np.random.default_rng(0).permutation(len(first[1]))
    groups = np.array_split(order, min(_JACKKNIFE_GROUPS, len(order)))
    with np.errstate(invalid="ignore", divide="ignore"):
        measure = import_module(f"conceptatlas.alignment.measures.{column}")
        value, *left_out = measure.overall(first, second, groups)
    return _estimate(column, value, np.sqrt((len(groups) - 1) * np.var(left_out)), len(groups))


def _estimate(column: str, value: float, error: float, units: int) -> dict[str, float]:
    margin, lowest = stdtrit(units - 1, 0.975) * error, -1 if column == "rsa" else 0
    ends = np.clip([value - margin, value + margin], lowest, 1)
    return {column: value} | dict(zip(interval_columns(column), ends, strict=True))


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
