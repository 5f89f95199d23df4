"""Carrying out one method at one strength: the edit and both controls, for every seed."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from conceptatlas.editing.controls import matched_rows, noise_like
from conceptatlas.editing.merging import midpoint
from conceptatlas.editing.methods import Eraser, resample
from conceptatlas.editing.patches import rows_hash
from conceptatlas.editing.settings import Edit, MethodOptions
from conceptatlas.errors import ConceptAtlasError
from conceptatlas.evaluation.subject import Subject
from conceptatlas.evaluation.undertrained import row_lengths
from conceptatlas.search.ranking import unit_rows
from conceptatlas.tables import provenance

Method = Callable[[list[np.ndarray], np.random.Generator], np.ndarray]
"""Takes each group's token ids, and returns all their rows after a full edit."""

# A random stream for each purpose. The same seed then draws alike at every strength.
_DRAWS, _NOISE, _MATCHING = range(3)


def make_patches(model: Subject, chosen: pa.Table, edit: Edit, options: MethodOptions) -> pa.Table:
    vectors, kept = model.embeddings.vectors, model.partitions.token_ids
    ids, names = chosen["token_id"].to_numpy(), np.array(chosen["group"].to_pylist())
    titles = list(dict.fromkeys(names))
    groups = [ids[names == title] for title in titles]
    method, find_matches = _method(model, edit.method, options), _matcher(model, chosen, groups)

    def change(sets: list[np.ndarray], seed: int) -> np.ndarray:
        edited = method(sets, np.random.default_rng([seed, _DRAWS]))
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
            rows = (vectors[token_ids] + steps).astype(np.float32)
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
    settings = edit._asdict() | options.plain()
    return model.partitions.signed(table, settings=settings, replaces=rows_hash(replaced))


def _method(model: Subject, name: str, options: MethodOptions) -> Method:
    vectors, kept, ks = model.embeddings.vectors, model.partitions.token_ids, model.partitions.ks

    def rows_of(sets: list[np.ndarray]) -> list[np.ndarray]:
        return [vectors[ids].astype(np.float64) for ids in sets]

    if name == "leace":
        eraser = Eraser(vectors, kept)
        return lambda sets, _: eraser.erase(rows_of(sets))
    if name == "resample" or options.midpoint_k == "group":
        spread = options.spread if name == "resample" else 0
        return lambda sets, random: np.vstack(
            [resample(rows, spread, random) for rows in rows_of(sets)]
        )
    k = ks[-1] if options.midpoint_k == "finest" else options.midpoint_k
    if k not in ks:
        raise ConceptAtlasError(f"midpoint_k is {k}. Choose 'finest', 'group' or one of {ks}.")
    labels = model.partitions.levels[ks.index(k)]
    return lambda sets, _: midpoint(vectors, np.concatenate(sets), kept, labels)


def _matcher(
    model: Subject, chosen: pa.Table, groups: list[np.ndarray]
) -> Callable[[int], list[np.ndarray]]:
    kept, starts = model.partitions.token_ids, np.array(model.words.starts)
    unit, lengths = unit_rows(model.embeddings.vectors, kept), row_lengths(model.embeddings)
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
