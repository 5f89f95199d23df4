"""Clustering every layer of a study."""

import logging

import numpy as np
import pyarrow as pa

from conceptatlas.layers.clustering import cluster
from conceptatlas.layers.concepts import by_layer, concept_rows, occurrence_names
from conceptatlas.layers.settings import ClusterSettings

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
