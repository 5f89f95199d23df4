"""Carrying out one method at one strength: the edit and both controls, for every seed."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.editing.methods import module_of
from conceptatlas.editing.patches import as_stored, rows_hash
from conceptatlas.editing.settings import Edit, MethodOptions
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.evaluation.undertrained import row_lengths
from conceptatlas.io.tables import provenance
from conceptatlas.search.ranking import unit_rows

# Each purpose has a separate random stream, so that a seed gives the same draws at every strength.
_DRAWS, _NOISE, _MATCHING = range(3)
_CANDIDATES = 64


def make_patches(
    model: ClusteredEmbeddings,
    chosen: pa.Table,
    edit: Edit,
    options: MethodOptions,
    learn: Callable[[], np.ndarray] | None = None,
) -> pa.Table:
    """Return the new rows of the edit and of both controls, for every seed.

    For a method that learns, ``learn`` fits it and returns an offset for each chosen token. It is
    called only once, and the matched control adds those offsets to other rows.
    """
    vectors, kept = model.embeddings.vectors, model.partitions.token_ids
    ids, names = chosen["token_id"].to_numpy(), np.array(chosen["group"].to_pylist())
    titles = list(dict.fromkeys(names))
    groups = [ids[names == title] for title in titles]
    module = module_of(edit.method)
    find_matches = _matcher(model, chosen, groups)
    find_matches(0)  # Matching can fail, so it is tried before a fit that takes minutes.
    if learn:
        offsets = dict(zip(ids, learn(), strict=True))
        learnt = np.array([offsets[token] for token in np.concatenate(groups)], np.float64)
    else:
        method = module.prepare(model, options)

    def change(sets: list[np.ndarray], seed: int) -> np.ndarray:
        if learn:
            return edit.strength * learnt
        edited = method(sets, np.random.default_rng([seed, _DRAWS])).astype(np.float64)
        return edit.strength * (edited - vectors[np.concatenate(sets)])

    parts = []
    for seed in range(options.seeds):
        step, others = change(groups, seed), [kept[rows] for rows in find_matches(seed)]
        for arm, sets, steps in (
            ("edit", groups, step),
            ("noise", groups, noise_like(step, np.random.default_rng([seed, _NOISE]))),
            ("matched", others, change(others, seed)),
        ):
            token_ids = np.concatenate(sets)
            rows = as_stored(vectors[token_ids] + steps, model.embeddings.provenance.get("dtype"))
            columns = {
                "arm": pa.repeat(arm, len(rows)),
                "seed": np.full(len(rows), seed),
                "group": np.repeat(titles, [len(group) for group in sets]),
                "token_id": token_ids,
                "token": model.embeddings.tokens["token"].take(token_ids),
                "distance": np.linalg.norm(steps, axis=1),
                "vector": pa.FixedSizeListArray.from_arrays(rows.ravel(), rows.shape[1]),
            }
            parts.append(pa.table(columns))
    table = pa.concat_tables(parts)
    replaced = vectors[np.unique(table["token_id"].to_numpy())]
    settings = edit._asdict() | options.part(MethodOptions)
    return model.partitions.with_provenance(table, settings=settings, replaces=rows_hash(replaced))


def _matcher(
    model: ClusteredEmbeddings, chosen: pa.Table, groups: list[np.ndarray]
) -> Callable[[int], list[np.ndarray]]:
    kept, starts = model.partitions.token_ids, np.array(model.words.starts)
    vectors = model.embeddings.vectors
    unit, lengths = unit_rows(vectors, kept), row_lengths(vectors, kept)
    untouched = ~np.isin(kept, np.concatenate(groups))
    for group in provenance(chosen)["settings"]["groups"]:
        untouched[[row for word in group["words"] for row in model.words.spelling(word)]] = False

    def find(seed: int) -> list[np.ndarray]:
        random, free, found = np.random.default_rng([seed, _MATCHING]), untouched.copy(), []
        for ids in groups:
            found.append(
                matched_rows(unit, lengths, starts, np.searchsorted(kept, ids), free, random)
            )
            free[found[-1]] = False
        return found

    return find


def noise_like(change: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Return a step in a random direction for each row, as long as that row's ``change``."""
    steps = random.normal(size=change.shape)
    return steps * (np.linalg.norm(change, axis=1) / np.linalg.norm(steps, axis=1))[:, None]


def matched_rows(
    unit: np.ndarray,
    lengths: np.ndarray,
    starts: np.ndarray,
    group: np.ndarray,
    free: np.ndarray,
    random: np.random.Generator,
) -> np.ndarray:
    """Return another cluster, among the ``free`` rows, that resembles ``group``.

    It has as many tokens, and as many word starts if there are enough. Of the neighbourhoods of
    some random tokens, it is the nearest to the group in tightness and in the length of its rows.
    Scattered tokens would be no match: any of the edits would move them much further.
    """
    pool = np.flatnonzero(free)
    if len(pool) < len(group):
        raise ConceptAtlasError(
            "The experiment edits over half of the vocabulary, so no matched control is left. "
            "Choose fewer tokens."
        )
    pieces = np.count_nonzero(~starts[pool])
    wanted_pieces = np.clip(
        np.count_nonzero(~starts[group]), len(group) - len(pool) + pieces, pieces
    )
    counts = {False: wanted_pieces, True: len(group) - wanted_pieces}
    anchors = random.choice(pool, min(_CANDIDATES, len(pool)), replace=False)

    def around(similarity: np.ndarray) -> np.ndarray:
        nearest = pool[np.argsort(-similarity[pool], kind="stable")]
        return np.concatenate([nearest[starts[nearest] == form][:n] for form, n in counts.items()])

    def shape(rows: np.ndarray) -> np.ndarray:
        return np.log([np.linalg.norm(unit[rows].mean(axis=0)) + 1e-9, lengths[rows].mean()])

    candidates = [around(similarity) for similarity in unit[anchors] @ unit.T]
    return np.sort(min(candidates, key=lambda rows: np.abs(shape(rows) - shape(group)).sum()))
