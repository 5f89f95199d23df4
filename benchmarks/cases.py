"""One timed piece of work in a process of its own: ``cases.py CASE MATRIX.npy``.

Each case first runs on a slice, so that no side is charged for imports or compilation. The last
line printed holds its figures as JSON.
"""

import json
import random
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import peers

WARM_UP_ROWS = 4200  # enough for umap-learn to compile NN-descent


def our_hierarchy(vectors: np.ndarray) -> object:
    from conceptatlas import find_hierarchy

    return find_hierarchy(vectors, backend="cpu")


def our_search(vectors: np.ndarray) -> Any:
    from conceptatlas.core.parallel import thread_count
    from conceptatlas.search.exact import nearest_neighbours
    from conceptatlas.search.ranking import unit_rows

    unit = unit_rows(vectors, np.arange(len(vectors)))
    return nearest_neighbours(unit, 99, threads=thread_count(None))


TIMED: dict[str, Callable[[np.ndarray], object]] = {
    "our_hierarchy": our_hierarchy,
    "umap_networkx": lambda vectors: peers.hierarchy(vectors, peers.split_with_umap_and_networkx),
    "faiss_igraph": lambda vectors: peers.hierarchy(vectors, peers.split_with_faiss_and_igraph),
    "our_search": our_search,
    "faiss_search": lambda vectors: peers.faiss_search(vectors, 100),
}


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def agreement(vectors: np.ndarray) -> dict[str, float]:
    """Count the neighbours that FAISS does not list, and how far from a tie the worst one is."""
    ours = our_search(vectors)
    similarities, indices = peers.faiss_search(vectors, 100)
    unlisted = np.array([~np.isin(*rows) for rows in zip(ours.indices, indices, strict=True)])
    gaps = np.abs(ours.distances - (1 - similarities[:, -1:]))[unlisted]
    return {"differ": int(unlisted.sum()), "of": unlisted.size, "gap": float(gaps.max(initial=0))}


def first_level(vectors: np.ndarray) -> dict[str, list[float]]:
    """Run both Louvains, and both ways to weigh, on the same neighbours; igraph scores them."""
    from umap.umap_ import fuzzy_simplicial_set

    from conceptatlas.communities.fuzzy import fuzzy_graph
    from conceptatlas.communities.partition import split_first_level
    from conceptatlas.communities.settings import HierarchySettings
    from conceptatlas.core.parallel import thread_count

    found = our_search(vectors)
    graph = fuzzy_graph(found)
    peer = peers.as_igraph(graph)
    with_self = {
        "knn_indices": np.column_stack([np.arange(len(vectors)), found.indices]),
        "knn_dists": np.pad(found.distances, ((0, 0), (1, 0))),
    }
    steps = {
        "our_weights": lambda seed: fuzzy_graph(found, threads=thread_count(None)),
        "umap_weights": lambda seed: fuzzy_simplicial_set(vectors, 100, None, "", **with_self),
        "our_louvain": lambda seed: split_first_level(graph, HierarchySettings(seed=seed)).tolist(),
        "igraph_louvain": lambda seed: peer.community_multilevel("weight").membership,
    }
    figures: dict[str, list[float]] = {}
    for seed in range(5):
        random.seed(seed)
        for name, step in steps.items():
            start = time.perf_counter()
            result = step(seed)
            figures.setdefault(name, []).append(time.perf_counter() - start)
            if name.endswith("louvain"):
                modularity = peer.modularity(result, "weight")
                figures.setdefault(f"{name}_modularity", []).append(modularity)
    return figures


def main(case: str, matrix: str) -> object:
    vectors = np.load(matrix)
    if case not in TIMED:
        return {"agreement": agreement, "first_level": first_level}[case](vectors)
    random.seed(0)
    warm_up = seconds(lambda: TIMED[case](vectors[:WARM_UP_ROWS]))
    return {"warm_up": warm_up, "seconds": seconds(lambda: TIMED[case](vectors))}


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
