"""Where a community's label stands on a map, and which colour tells it from those around it."""

from collections import defaultdict

import numpy as np
from scipy.spatial import KDTree

from conceptatlas.evaluation.partitions import first_of_each

# Okabe and Ito's colours less black and yellow, each of which vanishes in one theme.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")


def anchors(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return, for each label in rising order, the member nearest to its members' median."""
    _, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    middles = np.cumsum(sizes) - sizes + sizes // 2
    medians = np.column_stack([axis[np.lexsort((axis, groups))[middles]] for axis in points.T])
    return first_of_each(groups, np.linalg.norm(points - medians[groups], axis=1))


def colours(places: np.ndarray, sizes: np.ndarray, parents: np.ndarray | None = None) -> np.ndarray:
    """Give each community, the largest first, the colour that is furthest from it so far.

    Communities with the same parent differ for as long as the colours last.
    """
    chosen = np.full(len(places), -1)
    by_family: dict[object, set[int]] = defaultdict(set)
    nearest = KDTree(places).query(places, np.arange(1, min(len(places), 16) + 1))[1]
    for turn, own in enumerate(np.argsort(-sizes, kind="stable").tolist()):
        around = list(dict.fromkeys(chosen[nearest[own]].tolist()))
        taken = by_family[None if parents is None else parents[own]]
        in_turn = [(turn + step) % len(PALETTE) for step in range(len(PALETTE))]
        free = [colour for colour in in_turn if colour not in taken] or in_turn
        chosen[own] = max(free, key=lambda it: around.index(it) if it in around else len(around))
        taken.add(int(chosen[own]))
    return chosen
