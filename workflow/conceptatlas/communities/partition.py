"""Splitting a weighted graph into connected communities with the chosen algorithm."""

import numpy as np
from scipy.sparse import csr_array

from conceptatlas.communities.library_algorithms import library_labels
from conceptatlas.communities.louvain import louvain
from conceptatlas.communities.settings import HierarchySettings
from conceptatlas.core.parallel import kernel

SMALLEST_TO_SPLIT = 3


def split_first_level(graph: csr_array, settings: HierarchySettings) -> np.ndarray:
    """Return a label for each node of the whole vocabulary's graph."""
    size = graph.shape[0]
    if size < SMALLEST_TO_SPLIT:
        return np.zeros(size, np.int64)
    return split_blocks(graph, np.array([0, size]), np.zeros(1, np.int64), settings.k[0], settings)


def split_blocks(
    graph: csr_array, bounds: np.ndarray, anchors: np.ndarray, k: int, settings: HierarchySettings
) -> np.ndarray:
    """Split each diagonal block of ``graph``, and label every node by its community's first node.

    A block's seed comes from the user's seed, ``k`` and its anchor (its first row in the whole
    vocabulary), so its result does not depend on which blocks it is batched with.
    """
    # Spread the user's seed over all 64 bits, so that neighbouring seeds share no stream.
    spread = (settings.seed * 0xD6E8FEB86659FD93 + (k << 32)) % 2**64
    seeds = np.uint64(spread) ^ anchors.astype(np.uint64)
    if settings.algorithm == "louvain":
        labels = louvain(
            graph, bounds, seeds, resolution=settings.resolution, max_levels=settings.max_levels
        )
    else:
        labels = library_labels(graph, bounds, seeds, settings)
    return connected_parts(graph.indptr, graph.indices, labels)


@kernel
def connected_parts(starts: np.ndarray, targets: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Relabel each node with the first node that it reaches without leaving its community."""
    part = np.full(len(labels), -1)
    stack = np.empty(len(labels), np.int64)
    for root in range(len(labels)):
        if part[root] >= 0:
            continue
        part[root], stack[0], height = root, root, 1
        while height:
            height -= 1
            node = stack[height]
            for other in targets[starts[node] : starts[node + 1]]:
                if part[other] < 0 and labels[other] == labels[root]:
                    part[other], stack[height] = root, other
                    height += 1
    return part
