"""All pairs' scores in one table, and one matrix for each k."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from conceptatlas.tables import provenance, with_provenance
from conceptatlas.text import write_csv

SCORE_SCHEMA = pa.schema(
    {
        "model_a": pa.string(),
        "model_b": pa.string(),
        "k": pa.int32(),
        "alignment": pa.float64(),
        "shared_tokens": pa.int64(),
        "chance": pa.float64(),
        "note": pa.string(),
    }
)


def collect(pairs: Sequence[pa.Table], settings: dict[str, object]) -> pa.Table:
    """Join the pairs' scores, with every model's provenance."""
    models = {name: facts for pair in pairs for name, facts in provenance(pair)["models"].items()}
    scores = pa.concat_tables([SCORE_SCHEMA.empty_table(), *pairs]).combine_chunks()
    return with_provenance(scores, models=models, settings=settings)


def matrix(scores: pa.Table, names: Sequence[str], k: int, column: str = "alignment") -> np.ndarray:
    """Lay one column out by model. The diagonal, and a pair without a value, are NaN."""
    values = np.full((len(names), len(names)), np.nan)
    position = {name: at for at, name in enumerate(names)}
    for row in scores.to_pylist():
        if row["k"] == k and row[column] is not None:
            first, second = position[row["model_a"]], position[row["model_b"]]
            values[first, second] = values[second, first] = row[column]
    return values


def write_matrix(scores: pa.Table, names: Sequence[str], k: int, path: Path) -> None:
    """Write the matrix as CSV, with 1 on the diagonal and an empty cell for a missing score."""
    values = matrix(scores, names, k)
    np.fill_diagonal(values, 1)
    rows = [[name, *row] for name, row in zip(names, values, strict=True)]
    write_csv([["model", *names], *rows], path)
