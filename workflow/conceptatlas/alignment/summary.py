"""All pairs' scores in one table, and one matrix for each k."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from conceptatlas.alignment.settings import AlignmentSettings
from conceptatlas.io.tables import provenance, with_provenance
from conceptatlas.io.text import small_share, write_csv

logger = logging.getLogger(__name__)

_COLUMNS = (
    "model_a",
    "model_b",
    "k",
    "alignment",
    "published_alignment",
    "shared_tokens",
    "published_shared_tokens",
)


def score_schema(settings: AlignmentSettings) -> pa.Schema:
    pair = {"model_a": pa.string(), "model_b": pa.string(), "k": pa.int32()}
    beside = {"shared_tokens": pa.int64(), "chance": pa.float64(), "note": pa.string()}
    ends = [name for column in settings.columns for name in interval_columns(column)]
    beside |= dict.fromkeys([*ends, "caseless_alignment"], pa.float64())
    beside |= {"caseless_tokens": pa.int64()}
    return pa.schema(pair | dict.fromkeys(settings.columns, pa.float64()) | beside)


def interval_columns(measure: str) -> list[str]:
    return [f"{measure}_{end}".removeprefix("alignment_") for end in ("low", "high")]


def collect(pairs: Sequence[pa.Table], settings: AlignmentSettings) -> pa.Table:
    """Join the pairs' scores, with every model's provenance."""
    models = {name: facts for pair in pairs for name, facts in provenance(pair)["models"].items()}
    scores = pa.concat_tables([score_schema(settings).empty_table(), *pairs]).combine_chunks()
    return with_provenance(scores, models=models, settings=settings.plain())


def extremes(scores: pa.Table, k: int) -> list[str]:
    """Describe the pair that agrees most, and the one that agrees least."""
    rows = [
        row for row in scores.sort_by("alignment").to_pylist() if row["k"] == k and not row["note"]
    ]
    return [*map(pair_finding, rows[-1:] + rows[:-1][:1])]


def pair_finding(row: dict[str, Any]) -> str:
    """Put one row of the scores into words."""
    pair = f"{row['model_a']} and {row['model_b']}"
    if row["note"]:
        return f"{pair} have no score at k = {row['k']}: there are {row['note']}."
    finding = (
        f"{pair} share {row['alignment']:.0%} of a token's {row['k']} nearest neighbours, where "
        f"chance gives {small_share(row['chance'])}."
    )
    if caseless := row["caseless_alignment"]:
        finding += f" If capitals are ignored, they share {caseless:.0%}."
    return finding


def matrix(scores: pa.Table, names: Sequence[str], k: int, column: str = "alignment") -> np.ndarray:
    """Lay one column out by model. The diagonal, and a pair without a value, are NaN."""
    values = np.full((len(names), len(names)), np.nan)
    position = {name: place for place, name in enumerate(names)}
    for row in scores.to_pylist():
        if row["k"] == k and row[column] is not None:
            first, second = position[row["model_a"]], position[row["model_b"]]
            values[first, second] = values[second, first] = row[column]
    return values


def write_matrix(
    scores: pa.Table, names: Sequence[str], k: int, path: Path, column: str = "alignment"
) -> None:
    """Write the matrix as CSV, with 1 on the diagonal and an empty cell for a missing score."""
    values = matrix(scores, names, k, column)
    np.fill_diagonal(values, 1)
    rows = [[name, *row] for name, row in zip(names, values, strict=True)]
    write_csv([["model", *names], *rows], path)


def write_comparison(scores: pa.Table, published: Sequence[dict[str, Any]], path: Path) -> None:
    """Write and log a row for each published score whose pair and k this run has."""
    ours = {(row["model_a"], row["model_b"], row["k"]): row for row in scores.to_pylist()}
    rows = []
    for entry in published:
        first, second = sorted(entry["pair"])
        for k, theirs in sorted((int(k), score) for k, score in entry["scores"].items()):
            if (row := ours.get((first, second, k))) is None:
                logger.info("%s / %s, k = %d: not in this run", first, second, k)
                continue
            score = "no score" if row["alignment"] is None else f"{row['alignment']:.3f}"
            logger.info("%s / %s, k = %d: %s here, %g published", first, second, k, score, theirs)
            row |= {
                "published_alignment": theirs,
                "published_shared_tokens": entry["shared_tokens"],
            }
            rows.append([row[name] for name in _COLUMNS])
    write_csv([_COLUMNS, *rows], path)
