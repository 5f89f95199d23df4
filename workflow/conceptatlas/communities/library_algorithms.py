"""Community algorithms from cdlib and networkx."""

import contextlib
import io
import random
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array, triu

from conceptatlas.communities.settings import HierarchySettings
from conceptatlas.core.errors import ConceptAtlasError


def library_labels(
    graph: csr_array, bounds: np.ndarray, seeds: np.ndarray, settings: HierarchySettings
) -> np.ndarray:
    """Label each diagonal block as `louvain` does. The libraries are not thread-safe."""
    labels = np.empty(graph.shape[0], np.int64)
    find = _networkx_louvain if settings.algorithm == "networkx_louvain" else _cdlib_communities
    # igraph draws from Python's global generator, so seed that, and hand it back as it was.
    random_state = random.getstate()
    try:
        for (start, stop), block_seed in zip(pairwise(bounds), seeds, strict=True):
            seed = int(block_seed) % 2**31
            random.seed(seed)
            upper = triu(graph[start:stop, start:stop], format="coo")
            labels[start:stop] = np.arange(start, stop)
            for members in find(upper, seed, settings):
                nodes = start + np.fromiter(members, np.int64)
                labels[nodes] = nodes.min()
    except ImportError as error:
        raise ConceptAtlasError(
            f"The algorithm {settings.algorithm} cannot be loaded ({error}). Install conceptatlas "
            "with its 'algorithms' extra, or choose the algorithm 'louvain'."
        ) from error
    finally:
        random.setstate(random_state)
    return labels


def _networkx_graph(upper: Any) -> Any:
    import networkx

    graph = networkx.empty_graph(upper.shape[0])
    edges = zip(upper.row.tolist(), upper.col.tolist(), upper.data.tolist(), strict=True)
    graph.add_weighted_edges_from(edges)
    return graph


def _networkx_louvain(
    upper: Any, seed: int, settings: HierarchySettings
) -> Iterable[Iterable[int]]:
    from networkx.algorithms.community import louvain_communities

    return louvain_communities(
        _networkx_graph(upper),
        resolution=settings.resolution,
        max_level=settings.max_levels,
        seed=seed,
    )


def _cdlib_communities(
    upper: Any, seed: int, settings: HierarchySettings
) -> Iterable[Iterable[int]]:
    # cdlib prints a list of its own optional packages when it is first imported.
    with contextlib.redirect_stdout(io.StringIO()):
        import igraph
        from cdlib import algorithms

    if settings.algorithm == "greedy_modularity":
        return algorithms.greedy_modularity(_networkx_graph(upper), weight="weight").communities
    graph = igraph.Graph(n=upper.shape[0], edges=np.column_stack([upper.row, upper.col]))
    graph.vs["name"] = list(range(upper.shape[0]))
    graph.es["weight"] = upper.data.tolist()
    seeded: dict[str, Any] = {"weights": "weight", "seed": seed}
    scaled = {**seeded, "resolution_parameter": settings.resolution}
    function, options = {
        "leiden": (algorithms.leiden, scaled),
        "cpm": (algorithms.cpm, scaled),
        "surprise": (algorithms.surprise_communities, seeded),
        "label_propagation": (algorithms.label_propagation, {"weights": "weight"}),
        "walktrap": (algorithms.walktrap, {"weights": "weight"}),
        "infomap": (algorithms.infomap, {"weight": "weight"}),
    }[settings.algorithm]
    return function(graph, **options).communities
