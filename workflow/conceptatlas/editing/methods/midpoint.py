"""Move each row to the centroid of its community (*Aligned at the Start*, table 6)."""

import numpy as np

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.editing.methods import resample
from conceptatlas.editing.patches import Change, Patch
from conceptatlas.editing.settings import MethodOptions
from conceptatlas.evaluation.partitions import ClusteredEmbeddings


def midpoint(
    vectors: np.ndarray, ids: np.ndarray, kept: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """Return the centroid of each token's community. ``labels`` has one for every ``kept`` id."""
    wanted, community_of_token = np.unique(labels[np.searchsorted(kept, ids)], return_inverse=True)
    order = np.argsort(labels, kind="stable")
    bounds = np.searchsorted(labels[order], [wanted, wanted + 1]).T
    members = (kept[order[start:stop]] for start, stop in bounds)
    centroids = np.array([vectors[group].mean(axis=0, dtype=np.float64) for group in members])
    return centroids[community_of_token]


def merged_table(model: ClusteredEmbeddings, k: int, random_seed: int | None = None) -> Patch:
    """Merge every community of a level, or with a seed random groups of the same sizes."""
    kept, labels = model.partitions.token_ids, model.partitions.levels[model.partitions.ks.index(k)]
    if random_seed is not None:
        labels = np.random.default_rng([random_seed, k]).permutation(labels)
    rows = midpoint(model.embeddings.vectors, kept, kept, labels)
    return Patch(kept.copy(), rows.astype(np.float32))


def prepare(model: ClusteredEmbeddings, options: MethodOptions) -> Change:
    if options.midpoint_k == "group":
        return resample.prepare(model, MethodOptions(spread=0))
    vectors, kept, ks = model.embeddings.vectors, model.partitions.token_ids, model.partitions.ks
    k = ks[-1] if options.midpoint_k == "finest" else options.midpoint_k
    if k not in ks:
        raise ConceptAtlasError(f"midpoint_k is {k}. Choose 'finest', 'group' or one of {ks}.")
    labels = model.partitions.levels[ks.index(k)]
    return lambda groups, _: midpoint(vectors, np.concatenate(groups), kept, labels)
