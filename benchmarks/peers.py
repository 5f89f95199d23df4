"""The hierarchy as it is built from other libraries, for comparison.

Run as a script on a model folder, this is the "one FAISS and igraph script":
    python benchmarks/peers.py FOLDER OUTPUT.npy
"""

import random
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

LEVELS = (100, 75, 50, 25, 12, 6)
UMAP_IS_EXACT_BELOW = 4096  # umap-learn's own switch to NN-descent


def hierarchy(vectors: np.ndarray, split: Callable[[np.ndarray, int], np.ndarray]) -> np.ndarray:
    """Split every community again at each k, and return a row of labels per level."""
    labels = np.zeros((len(LEVELS), len(vectors)), np.int64)
    groups = [np.arange(len(vectors))]
    for depth, k in enumerate(LEVELS):
        parents, groups = groups, []
        for members in parents:
            if len(members) < 3:
                groups.append(members)
                continue
            found = split(vectors[members], min(k, len(members)))
            groups += [members[found == label] for label in np.unique(found)]
        for label, members in enumerate(groups):
            labels[depth, members] = label
    return labels


def split_with_umap_and_networkx(vectors: np.ndarray, k: int) -> np.ndarray:
    """The paper's recipe."""
    import networkx
    from sklearn.metrics.pairwise import cosine_distances
    from umap.umap_ import fuzzy_simplicial_set

    state = np.random.RandomState(0)
    if len(vectors) < UMAP_IS_EXACT_BELOW:
        graph = fuzzy_simplicial_set(cosine_distances(vectors), k, state, "precomputed")[0]
    else:
        graph = fuzzy_simplicial_set(vectors, k, state, "cosine", angular=True)[0]
    labels = np.empty(len(vectors), np.int64)
    found = networkx.community.louvain_communities(networkx.from_scipy_sparse_array(graph), seed=0)
    for label, members in enumerate(found):
        labels[list(members)] = label
    return labels


def split_with_faiss_and_igraph(vectors: np.ndarray, k: int) -> np.ndarray:
    similarities, indices = faiss_search(vectors, k)
    graph = as_igraph(fuzzy_weights(indices[:, 1:], np.maximum(1 - similarities[:, 1:], 0)))
    return np.array(graph.community_multilevel("weight").membership)


def faiss_search(vectors: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    import faiss

    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    index = faiss.IndexFlatIP(unit.shape[1])
    index.add(unit)
    return index.search(unit, k)


def fuzzy_weights(indices: np.ndarray, distances: np.ndarray) -> sparse.csr_array:
    """UMAP's weights in plain NumPy, which spares this peer the import of umap-learn."""
    size, others = indices.shape
    rho = np.where(distances > 0, distances, np.inf).min(axis=1, keepdims=True)
    excess = np.maximum(distances - rho, 0)
    low, high = np.full((size, 1), -12, np.float32), np.full((size, 1), 3, np.float32)
    for _ in range(20):  # bisection on the logarithm of sigma
        middle = (low + high) / 2
        weights = np.exp(-excess * np.exp(-middle))
        too_wide = weights.sum(axis=1, keepdims=True) > np.log2(others + 1)
        low, high = np.where(too_wide, low, middle), np.where(too_wide, middle, high)
    starts = np.arange(size + 1) * others
    outgoing = sparse.csr_array((weights.ravel(), indices.ravel(), starts), shape=(size, size))
    return outgoing + outgoing.T - outgoing * outgoing.T


def as_igraph(graph: sparse.csr_array) -> Any:
    import igraph

    upper = sparse.triu(graph, 1, format="coo")
    edges = zip(upper.row.tolist(), upper.col.tolist(), strict=True)
    return igraph.Graph(graph.shape[0], list(edges), edge_attrs={"weight": upper.data.tolist()})


if __name__ == "__main__":
    from safetensors import safe_open

    with safe_open(Path(sys.argv[1]) / "model.safetensors", "numpy") as checkpoint:
        names = checkpoint.keys()
        table = checkpoint.get_tensor(next(name for name in names if "word_embeddings" in name))
    random.seed(0)
    np.save(sys.argv[2], hierarchy(table, split_with_faiss_and_igraph))
