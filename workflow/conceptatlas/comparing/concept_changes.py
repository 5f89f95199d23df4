"""Which communities moved, tightened or split.

A change is judged by the geometry of the rows. Comparing the two hierarchies alone would mislead,
since two hierarchies of the very same table already differ by their seeds.
"""

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array
from scipy.special import ndtr

from conceptatlas.alignment.moments import copied
from conceptatlas.comparing.movement import Movement
from conceptatlas.core.parallel import blocks
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.evaluation.significance import q_values

_FEWEST_MEMBERS, _ROWS_PER_STEP = 5, 4096
_MOVED_FROM_TIMES, _ALPHA = 2, 0.01
_RESIZED_FROM, _SPLIT_BELOW = 0.1, 0.75


def concept_changes(
    before: ClusteredEmbeddings,
    after: ClusteredEmbeddings,
    ids: tuple[np.ndarray, np.ndarray],
    found: Movement,
    reseeded: np.ndarray,
) -> pa.Table:
    """Return a row per earlier community. ``ids`` are each model's ids of the rows in ``found``."""
    old, new = before.partitions, after.partitions
    is_kept = np.isin(ids[0], old.token_ids) & np.isin(ids[1], new.token_ids)
    ids, moved = (ids[0][is_kept], ids[1][is_kept]), found.moved[is_kept]
    places = np.searchsorted(old.token_ids, ids[0]), np.searchsorted(new.token_ids, ids[1])
    members = old.members[:, places[0]].astype(float)
    sizes = np.maximum(members.sum(axis=1), 1)
    mean = members @ moved / sizes
    radii, shift = _geometry(before, after, ids, found, members)
    with np.errstate(invalid="ignore", divide="ignore"):
        excess = (mean - moved.mean()) / moved.std() * np.sqrt(sizes)
        others = (moved.sum() - mean * sizes) / (len(moved) - sizes)
        spread = radii[1] / radii[0]

    together, by_seed = np.full((2, len(sizes)), np.nan)
    for depth, k in enumerate(old.ks):
        ours = old.levels[depth, places[0]]
        if k in new.ks:
            together[ours] = _together(ours, new.levels[new.ks.index(k), places[1]])[ours]
        if len(reseeded):
            by_seed[ours] = np.mean(
                [_together(ours, levels[depth, places[0]]) for levels in reseeded], axis=0
            )[ours]

    is_judged = (sizes >= _FEWEST_MEMBERS) & (mean > 0)
    is_clear = q_values(ndtr(-np.nan_to_num(excess)), len(sizes)) < _ALPHA
    is_wider = spread > 1 + _RESIZED_FROM
    changes = {
        "split": is_wider & (together < _SPLIT_BELOW * np.nan_to_num(by_seed, nan=1)),
        "tightened": spread < 1 - _RESIZED_FROM,
        "loosened": is_wider,
        "moved": is_clear & (mean > _MOVED_FROM_TIMES * others),
    }
    change = np.select([is_judged & has_change for has_change in changes.values()], [*changes], "")
    numbers = {"moved": mean, "excess": excess, "shift": shift, "spread": spread}
    numbers |= {"together": together, "together_by_seed": by_seed}
    return old.table(
        size=old.sizes,
        change=pa.array(change, pa.string(), mask=change == ""),
        **{name: pa.array(values, mask=~np.isfinite(values)) for name, values in numbers.items()},
    )


def _geometry(
    before: ClusteredEmbeddings,
    after: ClusteredEmbeddings,
    ids: tuple[np.ndarray, np.ndarray],
    found: Movement,
    members: csr_array,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each community's radius in both, and how far its centre moved, in the later frame."""
    count, width = members.shape[0], after.embeddings.vectors.shape[1]
    sums, squares = np.zeros((2, count, width), np.float32), np.zeros((2, count))
    by_token = members.tocsc()
    # The rows are roughly centred first, so that their sums lose less to rounding.
    centre = copied(after.embeddings.vectors, ids[1][:_ROWS_PER_STEP]).mean(axis=0)
    for part in blocks(len(ids[0]), _ROWS_PER_STEP):
        old = found.shared.applied(copied(before.embeddings.vectors, ids[0][part]))
        membership = by_token[:, part].tocsr()
        present = np.flatnonzero(np.diff(membership.indptr))
        for side, rows in enumerate(
            (old - centre, copied(after.embeddings.vectors, ids[1][part]) - centre)
        ):
            sums[side, present] += membership[present] @ rows
            squares[side] += membership @ np.square(rows, dtype=float).sum(axis=1)
    sizes = np.maximum(members.sum(axis=1), 1)
    variances = squares / sizes - np.einsum("sij,sij->si", sums, sums, dtype=float) / sizes**2
    is_point = variances[0] < 1e-5 * found.unit**2
    radii = np.where(is_point, np.nan, np.sqrt(np.maximum(variances, 0)))
    return radii, np.linalg.norm(sums[1] - sums[0], axis=1) / sizes / found.unit


def _together(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Return, for each of our communities, the share of its pairs that theirs keep together."""
    cells = csr_array((np.ones(len(ours)), (ours, theirs))).tocoo()
    sizes = np.bincount(ours)
    kept = np.bincount(cells.row, cells.data * (cells.data - 1), len(sizes))
    return np.divide(kept, sizes * (sizes - 1), np.full(len(sizes), np.nan), where=sizes > 1)
