"""Whether countries that lie close on Earth lie close in the embeddings: a Mantel test.

The units are countries, not tokens. Otherwise, merely grouping each country's places would pass
for geographic order.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata

from conceptatlas.evaluation.labels import Labels
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.evaluation.settings import NullSettings
from conceptatlas.evaluation.significance import q_values
from conceptatlas.evaluation.words import Words
from conceptatlas.search.ranking import directions

_PERMUTATIONS = 1999
_FEWEST_COUNTRIES = 5
_FEWEST_TOKENS = 3
_SCHEMA = pa.schema(
    {
        "points": pa.string(),
        "distance": pa.string(),
        "countries": pa.int64(),
        "tokens": pa.int64(),
        "correlation": pa.float64(),
        "shuffled": pa.float64(),
        "shuffled_95": pa.float64(),
        "p_value": pa.float64(),
        "q_value": pa.float64(),
    }
)


def geographic_order(
    model: ClusteredEmbeddings,
    references: Sequence[Labels],
    settings: NullSettings,
) -> pa.Table:
    vectors, partitions, records = model.embeddings.vectors, model.partitions, []
    for points, positions, rows_of in _point_sets(model.words, references):
        if len(rows_of) < _FEWEST_COUNTRIES:
            continue
        centres = [
            _mean_direction(vectors[partitions.token_ids[rows]]) for rows in rows_of.values()
        ]
        apart = np.nan_to_num(pdist(centres, "cosine"))
        support = {"countries": len(rows_of), "tokens": sum(map(len, rows_of.values()))}
        degrees = np.array([positions[name] for name in rows_of])
        for distance, on_earth in _separations(degrees).items():
            if np.ptp(apart) and np.ptp(on_earth):
                test = mantel_test(apart, on_earth, settings.seed)
                records.append({"points": points, "distance": distance, **support, **test})
    adjusted = q_values(np.array([record["p_value"] for record in records]), len(records))
    records = [record | {"q_value": q} for record, q in zip(records, adjusted, strict=True)]
    return partitions.with_provenance(
        pa.Table.from_pylist(records, _SCHEMA), settings=settings.plain()
    )


def mantel_test(first: np.ndarray, second: np.ndarray, seed: int) -> dict[str, Any]:
    """Rank-correlate two condensed distance matrices, and again with the points permuted."""
    ranks = (rankdata(distances) - (len(distances) + 1) / 2 for distances in (first, second))
    fixed, moved = (squareform(part / np.sqrt(2 * part @ part)) for part in ranks)
    random = np.random.default_rng(seed)
    orders = (random.permutation(len(fixed)) for _ in range(_PERMUTATIONS))
    by_chance = np.array([np.vdot(fixed, moved[order][:, order]) for order in orders])
    correlation = np.vdot(fixed, moved)
    return {
        "correlation": correlation,
        "shuffled": by_chance.mean(),
        "shuffled_95": np.quantile(by_chance, 0.95),
        "p_value": (1 + np.count_nonzero(by_chance >= correlation - 1e-12)) / (1 + _PERMUTATIONS),
    }


def _point_sets(
    words: Words, references: Sequence[Labels]
) -> Iterator[tuple[str, dict[str, list[float]], dict[str, list[int]]]]:
    """Yield each way to place countries in the embeddings, with every country's tokens."""
    for labels in references:
        name, positions = labels.reference["name"], labels.reference.get("positions")
        if not positions:
            continue
        if name == "places":
            named = {
                name: words.spelling(name, "capitals", pieces=False) for name in sorted(positions)
            }
            yield "country_names", positions, {place: rows for place, rows in named.items() if rows}
        columns = [column for column, (facet, _) in enumerate(labels.names) if facet == "country"]
        by_country = labels.tokens[:, np.array(columns, np.int64)]
        # Neighbours share names. Such tokens would draw them together even in random vectors.
        rows_of: dict[str, list[int]] = {}
        for row in np.flatnonzero(np.diff(by_country.indptr) == 1).tolist():
            country = labels.names[columns[by_country.indices[by_country.indptr[row]]]][1]
            rows_of.setdefault(country, []).append(row)
        enough = sorted(place for place, rows in rows_of.items() if len(rows) >= _FEWEST_TOKENS)
        yield name, positions, {place: rows_of[place] for place in enough}


def _mean_direction(vectors: np.ndarray) -> np.ndarray:
    return directions(vectors).mean(axis=0)


def _separations(degrees: np.ndarray) -> dict[str, np.ndarray]:
    """Return chords, which rank pairs of points as their arcs do."""
    latitude, longitude = np.radians(degrees).T
    around = np.column_stack([np.cos(longitude), np.sin(longitude)])
    on_sphere = np.column_stack([np.cos(latitude)[:, None] * around, np.sin(latitude)])
    return {
        "great_circle": pdist(on_sphere),
        "east_west": pdist(around),
        "north_south": pdist(latitude[:, None]),
    }
