"""The references, built once, and a purity that any clustering can be scored by."""

from functools import cache

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from conceptatlas import Embeddings
from conceptatlas.datasets.locations import HOW_TO_GET_WORDNET, find_wordnet
from conceptatlas.datasets.names import name_table
from conceptatlas.datasets.places import place_table
from conceptatlas.datasets.wordnet import wordnet_table
from conceptatlas.evaluation.labels import label_tokens
from conceptatlas.evaluation.words import Words

ALBERT, T5_BASE = "albert/albert-base-v2", "google-t5/t5-base"
FACETS = {"names": "country", "places": "country", "wordnet": "category"}


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


@cache
def references() -> dict[str, pa.Table]:
    if not (wordnet := find_wordnet("auto")):
        raise SystemExit(f"{HOW_TO_GET_WORDNET} Here, WNSEARCHDIR names that folder.")
    return {
        "names": name_table("names_dataset"),
        "places": place_table(),
        "wordnet": wordnet_table(wordnet),
    }


def labelled(model: Embeddings) -> dict[str, csr_array]:
    """Return each reference's labels of one facet, a row per kept token."""
    words, matrices = Words(model.tokens), {}
    for name, facet in FACETS.items():
        labels = label_tokens(references()[name], words)
        matrices[name] = labels.tokens[:, [kind == facet for kind, _ in labels.names]]
    return matrices


def purity_and_coverage(clusters: np.ndarray, labels: csr_array) -> tuple[float, float]:
    """Score the tokens that a reference knows. A token without a cluster has the number -1.

    Purity is the share of them, among those in a cluster, that carry its commonest label. Coverage
    is the share of all that lie in a cluster of over ten members, at least half of which carry one
    label, and that carry it too.
    """
    known, placed = np.diff(labels.indptr) > 0, np.flatnonzero(clusters >= 0)
    numbers = np.unique(clusters[placed], return_inverse=True)[1]
    members = csr_array((np.ones(len(placed)), (numbers, placed)), (numbers.max() + 1, len(known)))
    best, sizes = (members @ labels).max(axis=1).toarray(), np.bincount(numbers)
    is_concept = (sizes > 10) & (2 * best >= sizes)
    return best.sum() / known[placed].sum(), best[is_concept].sum() / known.sum()
