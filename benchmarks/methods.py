"""The hierarchy beside k-means, Ward and EVoC, at matching numbers of clusters.

Arguments are models; the default is ALBERT. All methods get the same rows of length one.
"""

import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from evoc import EVoC
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.cluster import KMeans

from conceptatlas import Embeddings, find_hierarchy, load_embeddings
from conceptatlas.evaluation.partitions import Partitions
from conceptatlas.search.ranking import unit_rows
from outside_data import ALBERT, labelled, purity_and_coverage, row

KS = (100, 75, 50, 25)


def timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - start


def clusterings(model: Embeddings) -> Iterator[tuple[int, str, np.ndarray, float]]:
    """Yield k, a method, its clusters, and the seconds that it takes to reach them."""
    unit = unit_rows(model.vectors, model.kept_ids)
    EVoC(random_state=0).fit(unit[:3000])  # compiles its kernels
    find_hierarchy(unit[:3000])
    tree, ward_seconds = timed(linkage, unit, "ward")
    agreed, agreed_seconds = timed(find_hierarchy, model, k=KS, consensus_runs=100)
    for depth, k in enumerate(KS[1:], start=1):
        ours, seconds = timed(find_hierarchy, model, k=KS[: depth + 1])
        level = Partitions.of(ours).levels[depth]
        count = len(np.unique(level))
        yield k, "Louvain hierarchy", level, seconds
        yield k, "consensus of 100", Partitions.of(agreed).levels[depth], agreed_seconds
        yield k, "k-means", *timed(KMeans(count, random_state=0).fit_predict, unit)
        yield k, "Ward", fcluster(tree, count, "maxclust"), ward_seconds
        # With its default of five, it cannot reach thousands of clusters.
        evoc = EVoC(approx_n_clusters=count, min_samples=5 if count < 1000 else 2, random_state=0)
        yield k, "EVoC", *timed(evoc.fit_predict, unit)
        yield k, "shuffled", np.random.default_rng(0).permutation(level), 0


if __name__ == "__main__":
    for source in sys.argv[1:] or [ALBERT]:
        embeddings = load_embeddings(source)
        labels = labelled(embeddings)
        row(
            source,
            "method",
            "clusters",
            "placed",
            *(f"{name}: purity, coverage" for name in labels),
            "seconds",
        )
        for k, method, clusters, seconds in clusterings(embeddings):
            scores = (purity_and_coverage(clusters, matrix) for matrix in labels.values())
            count, placed = len(np.unique(clusters[clusters >= 0])), np.mean(clusters >= 0)
            cells = (f"{purity:.3f}, {coverage:.3f}" for purity, coverage in scores)
            row(k, method, f"{count:,}", f"{placed:.0%}", *cells, f"{seconds:.1f}")
