"""Communities that two models have in common (appendix I)."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from conceptatlas.evaluation.partitions import Partitions
from conceptatlas.evaluation.settings import NullSettings
from conceptatlas.io.tables import provenance, with_provenance

_RATE_SCHEMA = pa.schema(
    {
        "model_a": pa.string(),
        "model_b": pa.string(),
        "k": pa.int32(),
        "shared_tokens": pa.int64(),
        "communities_a": pa.int64(),
        "communities_b": pa.int64(),
        "matches": pa.int64(),
        "share_a": pa.float64(),
        "share_b": pa.float64(),
        "shuffled_matches": pa.float64(),
        "within_a": pa.float64(),
        "within_b": pa.float64(),
        "ceiling_a": pa.float64(),
        "ceiling_b": pa.float64(),
    }
)
_MATCH_SCHEMA = pa.schema(
    {
        "k": pa.int32(),
        "community_a": pa.string(),
        "community_b": pa.string(),
        "shared_a": pa.int64(),
        "shared_b": pa.int64(),
        "common": pa.int64(),
    }
)


def match_communities(
    models: dict[str, Partitions],
    shared: tuple[np.ndarray, np.ndarray],
    settings: NullSettings,
    reseeded: Sequence[np.ndarray | tuple[()]] = ((), ()),
) -> tuple[pa.Table, pa.Table]:
    """Return the rates and the matches of two models, at each k that both have.

    ``shared`` holds each model's ids of the tokens that both have. ``reseeded`` holds each model's
    communities under other seeds. How well a model matches those is a ceiling on how well another
    model can be expected to match it.
    """
    (name_a, first), (name_b, second) = models.items()
    random = np.random.default_rng(settings.seed)
    rates, matches = [], [_MATCH_SCHEMA.empty_table()]
    for k in (k for k in first.ks if k in second.ks):
        places = [
            (model.ks.index(k), np.searchsorted(model.token_ids, ids))
            for model, ids in zip((first, second), shared, strict=True)
        ]
        in_a, in_b = first.levels[places[0]], second.levels[places[1]]
        of_a, of_b, *sizes = _mutual_majorities(in_a, in_b)
        paths = first.table(of_a)["community"], second.table(of_b)["community"]
        matches.append(pa.table([np.full(len(of_a), k), *paths, *sizes], schema=_MATCH_SCHEMA))
        count_a, count_b = len(np.unique(in_a)), len(np.unique(in_b))
        shuffles = (random.permutation(in_b) for _ in range(settings.shuffles))
        by_chance = [len(_mutual_majorities(in_a, shuffled)[0]) for shuffled in shuffles]
        shares = [len(of_a) / count if count else None for count in (count_a, count_b)]
        row = [name_a, name_b, k, len(in_a), count_a, count_b, len(of_a), *shares]
        row += [float(np.mean(by_chance)), _share_within(in_a, in_b), _share_within(in_b, in_a)]
        for ours, place, others in zip((in_a, in_b), places, reseeded, strict=True):
            matched = [len(_mutual_majorities(ours, levels[place])[0]) for levels in others]
            row.append(np.mean(matched) / len(np.unique(ours)) if matched and len(ours) else None)
        rates.append(dict(zip(_RATE_SCHEMA.names, row, strict=True)))
    records = {name: model.hierarchy.provenance for name, model in models.items()}
    facts = {
        "models": {name: record["model"] for name, record in records.items()},
        "hierarchies": {name: record["settings"] for name, record in records.items()},
        "settings": settings.plain(),
    }
    return (
        with_provenance(pa.Table.from_pylist(rates, _RATE_SCHEMA), **facts),
        with_provenance(pa.concat_tables(matches), **facts),
    )


def collect_rates(pairs: Sequence[pa.Table]) -> pa.Table:
    """Join the pairs' rates, with every model's provenance."""
    facts = {
        key: {name: value for pair in pairs for name, value in provenance(pair)[key].items()}
        for key in ("models", "hierarchies", "settings")
    }
    return with_provenance(pa.concat_tables([_RATE_SCHEMA.empty_table(), *pairs]), **facts)


def _overlaps(in_a: np.ndarray, in_b: np.ndarray) -> list[np.ndarray]:
    """Return the pairs of communities that meet, their sizes, and how many tokens they share."""
    width = in_b.max(initial=0) + 1
    cells, common = np.unique(in_a * width + in_b, return_counts=True)
    of_a, of_b = np.divmod(cells, width)
    return [of_a, of_b, np.bincount(in_a)[of_a], np.bincount(in_b)[of_b], common]


def _mutual_majorities(in_a: np.ndarray, in_b: np.ndarray) -> list[np.ndarray]:
    *_, size_a, size_b, common = columns = _overlaps(in_a, in_b)
    return [column[2 * common > np.maximum(size_a, size_b)] for column in columns]


def _share_within(in_a: np.ndarray, in_b: np.ndarray) -> float | None:
    """Return the share of a's communities that have over half their tokens in one of b's."""
    of_a, _, size_a, _, common = _overlaps(in_a, in_b)
    return int(np.count_nonzero(2 * common > size_a)) / len(np.unique(of_a)) if len(in_a) else None
