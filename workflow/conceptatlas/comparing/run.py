"""The target `compare`: each token's movement, each concept's change, and the noise of a seed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from conceptatlas.comparing.concept_changes import concept_changes
from conceptatlas.comparing.movement import movement
from conceptatlas.comparing.result import Comparison
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.spelling import BYTE_FALLBACK
from conceptatlas.embeddings.table import Embeddings, shared_ids
from conceptatlas.evaluation.matching import match_communities
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.evaluation.settings import NullSettings
from conceptatlas.evaluation.undertrained import per_row
from conceptatlas.io.tables import with_provenance

NEIGHBOURS = 10
_EFFECTS = pa.schema(
    dict.fromkeys(("set", "term"), pa.string())
    | dict.fromkeys(("before", "after", "relative_before", "relative_after"), pa.float64())
    | {"grew": pa.bool_()}
)


class Checkpoint(NamedTuple):
    name: str
    model: ClusteredEmbeddings
    nearest: np.ndarray  # each kept token's neighbours, as places among the kept tokens
    reseeded: np.ndarray  # its labels under other seeds
    names: pa.Table
    audit: Sequence[pa.Table] = ()  # its terms and swaps


def matched_rows(before: Embeddings, after: Embeddings) -> np.ndarray:
    """Return each later token's earlier id, or -1. Special tokens count too."""
    if before.vectors.shape[1] != after.vectors.shape[1]:
        raise ConceptAtlasError(
            f"The tables are {before.vectors.shape[1]} and {after.vectors.shape[1]} wide, so one "
            "was not trained from the other. For two different models, use 'alignment'."
        )
    earlier = {key: row for row, key in enumerate(_keys(before)) if key}
    found = np.array([earlier.get(key or (), -1) for key in _keys(after)])
    if (found >= 0).sum() < 3:
        raise ConceptAtlasError("The two tables share under 3 tokens. Check their tokenizers.")
    return found


def compare_checkpoints(before: Checkpoint, after: Checkpoint) -> Comparison:
    old, new = before.model.embeddings, after.model.embeddings
    earlier = matched_rows(old, new)
    rows = np.flatnonzero((earlier >= 0) & _is_usable(new) & _is_usable(old)[earlier])
    found = movement((old.vectors, earlier[rows]), (new.vectors, rows))
    moved = np.full(len(earlier), np.nan)
    moved[rows] = found.moved
    has_token = new.tokens["token"].is_valid().to_numpy()
    tokens = new.tokens.select(["token_id", "token", "text", "word_start"])
    columns = {
        "token_id_before": pa.array(earlier, mask=earlier < 0),
        "moved": pa.array(moved, from_pandas=True),
        "touched": pa.array(moved > 0, mask=np.isnan(moved)),
        "added": earlier < 0,
        **_surroundings(before, after, earlier),
    }
    tokens = pa.table(dict(zip(tokens.column_names, tokens.columns, strict=True)) | columns).filter(
        has_token
    )
    is_gone = old.tokens["token"].is_valid().to_numpy() & ~np.isin(
        np.arange(len(old.tokens)), earlier
    )
    removed = old.tokens.select(["token_id", "token", "text", "word_start"]).filter(is_gone)
    sides = {"before": before.model.partitions, "after": after.model.partitions}
    shared, reseeded = shared_ids(old.tokens, new.tokens), (before.reseeded, after.reseeded)
    matching, _ = match_communities(sides, shared, NullSettings(shuffles=10), reseeded)
    communities = concept_changes(
        before.model, after.model, (earlier[rows], rows), found, before.reseeded
    )
    communities = communities.add_column(2, "name", before.names["name"])
    summary = {
        "before": before.name,
        "after": after.name,
        "compared": len(rows),
        "touched": int((found.moved > 0).sum()),
        "added": int((has_token & (earlier < 0)).sum()),
        "removed": len(removed),
        "scale": found.shared.scale,
        "rotation": found.shared.degrees,
        "shift": float(np.linalg.norm(found.shared.shift)) / found.unit,
        "mean_moved": float(found.moved.mean()),
        "most_moved": float(found.moved.max()),
    }
    tables = (
        tokens,
        removed,
        communities,
        matching,
        _effects(before, after),
        pa.Table.from_pylist([summary]),
    )
    models = {"before": old.provenance, "after": new.provenance}
    return Comparison(*(with_provenance(table, models=models) for table in tables))


def _keys(model: Embeddings) -> Iterator[tuple[Any, ...] | None]:
    """Yield a key for each token, by which it is found in another checkpoint.

    A vocabulary can hold the same token twice, so the key ends in the number of its occurrence.
    """
    seen: Counter[tuple[Any, ...]] = Counter()
    columns = (model.tokens[name].to_pylist() for name in ("token", "bytes", "word_start"))
    for spelling, *key in zip(*columns, strict=True):
        identity = (*key, bool(BYTE_FALLBACK.fullmatch(spelling or "")))
        seen[identity] += 1
        yield None if spelling is None else (*identity, seen[identity])


def _is_usable(model: Embeddings) -> np.ndarray:
    every = np.arange(len(model.vectors))
    found = per_row(
        model.vectors, every, lambda rows: np.isfinite(rows).all(axis=1) & rows.any(axis=1)
    )
    return np.pad(found, (0, len(model.tokens) - len(found)))


def _surroundings(before: Checkpoint, after: Checkpoint, earlier: np.ndarray) -> dict[str, Any]:
    """Return each later token's community, and its neighbours in both."""
    lists, ids = {}, {}
    for side, checkpoint, asked in (
        ("before", before, earlier),
        ("after", after, np.arange(len(earlier))),
    ):
        kept, nearest = checkpoint.model.embeddings.kept_ids, checkpoint.nearest[:, :NEIGHBOURS]
        places = np.minimum(np.searchsorted(kept, asked), len(kept) - 1)
        is_kept = kept[places] == asked
        found = np.where(is_kept[:, None], nearest[places], -1)
        shown = pa.array(
            [checkpoint.model.words.shown(row) for row in range(len(kept))], pa.string()
        )
        starts = pa.array(np.cumsum([0, *(found >= 0).sum(axis=1)]), pa.int32())
        lists[f"neighbours_{side}"] = pa.ListArray.from_arrays(
            starts, shown.take(found[found >= 0])
        )
        ids[side] = np.where(found >= 0, kept[found], -1)
    now = np.where(ids["after"] >= 0, earlier[ids["after"]], -1)
    common = ((now[:, :, None] == ids["before"][:, None]) & (now >= 0)[:, :, None]).sum(axis=(1, 2))
    counts = np.minimum((ids["before"] >= 0).sum(axis=1), (ids["after"] >= 0).sum(axis=1))
    levels = after.model.partitions.levels
    home = pa.array(levels[len(levels) // 2][places], mask=~is_kept)
    return lists | {
        "neighbours_kept": pa.array(common / np.maximum(counts, 1), mask=counts == 0),
        "community": after.names["community"].take(home),
        "community_name": after.names["name"].take(home),
    }


def _effects(before: Checkpoint, after: Checkpoint) -> pa.Table:
    """Compare each audited term's effect before and after training.

    Training can change the output's scale, so effects are compared in its standard deviations.
    """
    if not (before.audit and after.audit):
        return _EFFECTS.empty_table()
    sides = []
    for terms, swaps in (before.audit, after.audit):
        spreads = swaps.group_by("set").aggregate([("output", "stddev")]).to_pydict()
        units = dict(zip(spreads["set"], spreads["output_stddev"], strict=True))
        rows = (row | {"unit": units[row["set"]] or 1} for row in terms.to_pylist())
        sides.append({(row["set"], row["term"]): row for row in rows})
    found = []
    for key in filter(sides[1].__contains__, sides[0]):
        old, new = sides[0][key], sides[1][key]
        sizes = [abs(row["effect"]) / row["unit"] for row in (old, new)]
        margins = [
            None if row["high"] is None else (row["high"] - row["effect"]) / row["unit"]
            for row in (old, new)
        ]
        margin = None if None in margins else float(np.linalg.norm(np.array(margins)))
        grew = None if margin is None else sizes[1] - sizes[0] > margin
        values = [
            *key,
            old["effect"],
            new["effect"],
            old["effect"] / old["unit"],
            new["effect"] / new["unit"],
            grew,
        ]
        found.append((sizes[0] - sizes[1], dict(zip(_EFFECTS.names, values, strict=True))))
    found.sort(key=itemgetter(0))  # The effect that grew most comes first.
    return pa.Table.from_pylist([row for _, row in found], _EFFECTS)
