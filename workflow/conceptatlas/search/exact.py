"""Exact neighbours from a back end's rounded scores.

A back end returns a few more candidates than are needed. The ranking is proven for a row when the
weakest candidate is further away than the last neighbour by more than rounding can explain, since
whatever the back end left out scored no better. Any other row is searched again.
"""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Callable
from functools import partial

import numpy as np

from conceptatlas.core.parallel import blocks, map_threads
from conceptatlas.search import cpu_backend, vnni
from conceptatlas.search.neighbours import Neighbours, no_neighbours
from conceptatlas.search.ranking import rank, rank_groups

logger = logging.getLogger(__name__)

Backend = Callable[[np.ndarray, slice, int, int], tuple[np.ndarray, np.ndarray]]
"""Takes unit rows, the queries among them, a count and threads. Returns rows and their scores."""

# Up to this many rows, ranking every pair is faster than screening first.
_RANK_ALL_UP_TO = 256
_ROWS_PER_TASK = 1024
_SCORES_PER_RETRY = 2**23


def nearest_neighbours(
    unit: np.ndarray,
    count: int,
    *,
    rows: slice | None = None,
    backend: Backend = cpu_backend.propose,
    threads: int = 1,
) -> Neighbours:
    """Return the ``count`` nearest other rows of each unit row, or of those in ``rows``.

    Every back end gives the same.
    """
    size, width = unit.shape
    queries = rows or slice(0, size)
    asked = np.arange(size)[queries]
    # Rounding grows with the width, and so does the number of candidates that it can confuse.
    proposed = min(size, count + 12 + width // 128)
    if size <= max(_RANK_ALL_UP_TO, proposed) or not len(asked):
        return rank(unit, asked, np.broadcast_to(np.arange(size), (len(asked), size)), count)

    if len(asked) == size and (stand_ins := _stand_ins(unit, count + 1)) is not None:
        kept, place = np.unique(stand_ins, return_inverse=True)
        of_kept = nearest_neighbours(unit[kept], count, backend=backend, threads=threads)
        return Neighbours(kept.astype(np.int32)[of_kept.indices][place], of_kept.distances[place])

    margin = score_error = _rounding_bound(width)  # how far a score can lie from the truth
    if backend is cpu_backend.propose and vnni.pays(unit, count):
        rounded = vnni.IntegerRows(unit)
        backend = partial(cpu_backend.propose, rounded=rounded)
        score_error += rounded.error
        proposed = min(size, count + rounded.spare(count))
    candidates, scores = backend(unit, queries, proposed, threads)
    found = no_neighbours(len(asked), count)

    def rank_block(block: slice) -> np.ndarray:
        nearest_possible = 1 - score_error - scores[block].astype(np.float64)
        in_order = np.sort(nearest_possible, axis=1)
        screen = nearest_possible, np.ascontiguousarray(in_order[:, count])
        ranked = rank(unit, asked[block], candidates[block], count, screen)
        found.indices[block], found.distances[block] = ranked
        # The scores must be as precise as the proof assumes, which TF32 would not be.
        gaps = ranked.distances - in_order[:, 1 : count + 1]  # the best is the row's own
        is_precise = (gaps.min(axis=1) >= 0) & (gaps.max(axis=1) <= 2 * score_error)
        return block.start + np.flatnonzero(
            ~(is_precise & (in_order[:, -1] > ranked.distances[:, -1]))
        )

    def search_again(places: np.ndarray) -> None:
        reach = found.distances[places, -1] + margin
        are_within = unit[asked[places]] @ unit.T >= 1 - reach[:, None]
        for place, within in zip(places, are_within, strict=True):
            ranked = rank(unit, asked[place : place + 1], np.flatnonzero(within)[None], count)
            found.indices[place], found.distances[place] = ranked.indices[0], ranked.distances[0]

    unproven = np.concatenate(map_threads(rank_block, blocks(len(asked), _ROWS_PER_TASK), threads))
    if len(unproven):
        logger.debug("searching %d of %d rows again, for near ties", len(unproven), len(asked))
        step = max(1, _SCORES_PER_RETRY // size)
        map_threads(search_again, [unproven[part] for part in blocks(len(unproven), step)], threads)
    return found


def shard_rows(size: int, shard: int, shards: int) -> slice:
    """Return the rows of one of ``shards`` equal parts, which are counted from zero."""
    return slice(size * shard // shards, size * (shard + 1) // shards)


def neighbours_within_groups(
    unit: np.ndarray, bounds: np.ndarray, count: int, *, threads: int = 1
) -> Neighbours:
    """Search each group on its own. Group g holds the rows from ``bounds[g]`` to the next bound."""
    sizes = np.diff(bounds)
    found = no_neighbours(len(unit), count)
    small = sizes <= _RANK_ALL_UP_TO
    if small.any():
        # Deep levels have thousands of small groups, so one call ranks them all.
        rows = np.repeat(small, sizes)
        ranked = rank_groups(unit, bounds[:-1][small], sizes[small], count)
        found.indices[rows], found.distances[rows] = ranked
    for start, stop in zip(bounds[:-1][~small], bounds[1:][~small], strict=True):
        indices, distances = nearest_neighbours(unit[start:stop], count, threads=threads)
        found.indices[start:stop] = np.where(indices < 0, -1, indices + start)
        found.distances[start:stop] = distances
    return found


def _rounding_bound(width: int) -> float:
    """Bound the gap between 1 - score and the ranked distance, for float32 sums in any order.

    A dot product of unit rows errs by at most ``width`` roundings. The ranked distance, which is at
    most 2, takes one rounding per 32 columns and a few dozen more.
    """
    return (width + width / 16 + 96) * 2.0**-24


def _stand_ins(unit: np.ndarray, needed: int) -> np.ndarray | None:
    """Map the copies of a row beyond the ``needed`` first to the last of those, if there are any.

    Ties go to the lower row, so they are nobody's neighbours, and have the same as that one.
    """
    # A few columns rule out nearly every row.
    sample = np.ascontiguousarray(unit[:, :: unit.shape[1] // 8 + 1]).view(np.uint32)
    _, mark, counts = np.unique(sample.sum(axis=1), return_inverse=True, return_counts=True)
    stand_ins, copies = np.arange(len(unit)), defaultdict(list)
    for row in np.flatnonzero(counts[mark] > needed):
        copies[hashlib.sha256(unit[row].tobytes()).digest()].append(row)
    surplus = [rows for rows in copies.values() if len(rows) > needed]
    for rows in surplus:
        stand_ins[rows[needed:]] = rows[needed - 1]
    return stand_ins if surplus else None
