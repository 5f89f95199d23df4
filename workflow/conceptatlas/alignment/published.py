"""This run's scores beside published ones."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from conceptatlas.io.text import write_csv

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
