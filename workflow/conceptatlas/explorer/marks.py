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
    """Colour the communities so that neighbours on the map differ.

    The largest chooses first, and each takes the colour whose nearest use is furthest away.
    Communities with the same parent get different colours until the palette runs out.
    """
    chosen = np.full(len(places), -1)
    by_family: dict[object, set[int]] = defaultdict(set)
    nearest = KDTree(places).query(places, np.arange(1, min(len(places), 16) + 1))[1]
    for turn, community in enumerate(np.argsort(-sizes, kind="stable").tolist()):
        around = list(dict.fromkeys(chosen[nearest[community]].tolist()))
        taken = by_family[None if parents is None else parents[community]]
        in_turn = [(turn + step) % len(PALETTE) for step in range(len(PALETTE))]
        free = [colour for colour in in_turn if colour not in taken] or in_turn
        chosen[community] = max(
            free, key=lambda colour: around.index(colour) if colour in around else len(around)
        )
        taken.add(int(chosen[community]))
    return chosen
