"""One layer's concepts: by Ward linkage, k-means or the graph method, always with a tree."""

import logging
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from conceptatlas.communities.fuzzy import fuzzy_graph
from conceptatlas.communities.levels import find_levels
from conceptatlas.communities.settings import HierarchySettings
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.core.row_blocks import row_blocks
from conceptatlas.layers.concepts import by_layer, concept_rows, occurrence_names
from conceptatlas.layers.settings import KMEANS_ROWS_PER_CONCEPT, ClusterSettings
from conceptatlas.layers.ward import ward_linkage
from conceptatlas.search.exact import nearest_neighbours
from conceptatlas.search.ranking import unit_rows

_KMEANS_ROUNDS = 25
logger = logging.getLogger(__name__)


def find_concepts(
    vectors: dict[int, np.ndarray],
    corpus: pa.Table,
    occurrences: pa.Table,
    settings: ClusterSettings,
    threads: int = 1,
) -> dict[str, pa.Table]:
    """Return the tables ``concepts``, ``members`` and ``tree``."""
    words = np.array(occurrences["word"].to_pylist(), object)
    names = occurrence_names(corpus, occurrences)
    parts: dict[str, dict[int, pa.Table]] = {"concepts": {}, "members": {}, "tree": {}}
    for layer, rows in vectors.items():
        labels, siblings, linkage = cluster(rows, settings, threads)
        logger.info("layer %d: %s concepts", layer, f"{len(siblings):,}")
        left, right, sizes = linkage[:, [0, 1, 3]].T.astype(np.int64)
        merges = {"left": left, "right": right, "height": linkage[:, 2], "size": sizes}
        parts["concepts"][layer] = concept_rows(labels, siblings, words, names)
        parts["members"][layer] = pa.table({"occurrence": np.arange(len(rows)), "concept": labels})
        parts["tree"][layer] = pa.table(merges)
    return {name: by_layer(tables) for name, tables in parts.items()}


class Clustering(NamedTuple):
    labels: np.ndarray  # concepts are numbered by size, then by their first occurrence
    siblings: np.ndarray
    linkage: np.ndarray  # over the occurrences for Ward, and otherwise over the concepts


def cluster(vectors: np.ndarray, settings: ClusterSettings, threads: int = 1) -> Clustering:
    if len(vectors) < 2 * settings.concepts:
        raise ConceptAtlasError(
            f"{len(vectors):,} occurrences are too few for {settings.concepts:,} concepts, which "
            "need two each and are better with twenty. Lower 'concepts', or give more text."
        )
    if settings.method == "ward":
        linkage = ward_linkage(vectors, threads=threads)
        nodes = cut(linkage, settings.concepts)
        labels = _by_size(nodes)
        concept_of = dict(zip(nodes.tolist(), labels.tolist(), strict=True))
        centroids, sizes = _centroids(vectors, labels)
    else:
        method = _kmeans if settings.method == "kmeans" else _graph
        labels = _by_size(method(vectors, settings, threads))
        centroids, sizes = _centroids(vectors, labels)
        linkage = ward_linkage(centroids, sizes, threads=threads)
        concept_of = {concept: concept for concept in range(len(sizes))}
    return Clustering(labels, _siblings(linkage, concept_of, centroids, sizes), linkage)


def cut(linkage: np.ndarray, count: int) -> np.ndarray:
    """Return each leaf's node once the last merges are undone, so that ``count`` are left."""
    leaves = len(linkage) + 1
    top = list(range(2 * leaves - 1))
    children = linkage[:, :2].astype(np.int64).tolist()
    for step in reversed(range(leaves - count)):
        for child in children[step]:
            top[child] = top[leaves + step]
    return np.array(top[:leaves])


def _by_size(labels: np.ndarray) -> np.ndarray:
    _, firsts, numbers, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort((firsts, -sizes)))[numbers]


def _centroids(vectors: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    sizes = np.bincount(labels)
    sums = np.zeros((len(sizes), vectors.shape[1]))
    for block, rows in row_blocks(vectors, np.arange(len(vectors))):
        present, numbers = np.unique(labels[block], return_inverse=True)
        sums[present] += csr_array((np.ones(len(rows)), (numbers, np.arange(len(rows))))) @ rows
    return sums / sizes[:, None], sizes


def _siblings(
    linkage: np.ndarray, concept_of: dict[int, int], centroids: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Return each concept's sibling: the concept that it merges with next in the linkage.

    If it merges with a branch of several concepts, the sibling is the cheapest of them to merge.
    """
    siblings = np.zeros(len(sizes), np.int64)
    below = {node: [concept] for node, concept in concept_of.items()}
    for step in range(len(linkage) - len(sizes) + 1, len(linkage)):
        sides = [below.pop(int(node)) for node in linkage[step, :2]]
        for side, others in (sides, sides[::-1]):
            if len(side) == 1:
                gaps = ((centroids[others] - centroids[side]) ** 2).sum(axis=1)
                siblings[side] = others[np.argmin(gaps / (1 / sizes[others] + 1 / sizes[side]))]
        below[len(linkage) + 1 + step] = sides[0] + sides[1]
    return siblings


def _kmeans(vectors: np.ndarray, settings: ClusterSettings, threads: int) -> np.ndarray:
    try:
        import faiss

        from conceptatlas.search.faiss_backend import faiss_threads
    except ImportError as error:
        raise ConceptAtlasError(
            "The method kmeans needs FAISS. Install conceptatlas with its 'cpu' or 'gpu' extra."
        ) from error
    order = np.random.default_rng(settings.seed).permutation(len(vectors))
    sample = np.sort(order[: KMEANS_ROWS_PER_CONCEPT * settings.concepts])
    options: Any = {"niter": _KMEANS_ROUNDS, "seed": settings.seed, "min_points_per_centroid": 1}
    options["init_method"] = faiss.ClusteringInitMethod_AFK_MC2  # near k-means++, and quicker
    means: Any = faiss.Kmeans(vectors.shape[1], settings.concepts, **options)
    with faiss_threads(threads):
        means.train(vectors[sample])
        blocks = row_blocks(vectors, np.arange(len(vectors)))
        return np.concatenate([means.assign(rows)[1] for _, rows in blocks])


def _graph(vectors: np.ndarray, settings: ClusterSettings, threads: int) -> np.ndarray:
    """The method has no number of concepts, so the level nearest to the wanted one is taken."""
    hierarchy = HierarchySettings(seed=settings.seed)
    unit = unit_rows(vectors, np.arange(len(vectors)))
    neighbours = nearest_neighbours(unit, hierarchy.k[0] - 1, threads=threads)
    levels = find_levels(unit, fuzzy_graph(neighbours, threads=threads), hierarchy, threads=threads)
    return min(levels, key=lambda labels: abs(np.log(len(np.unique(labels)) / settings.concepts)))
