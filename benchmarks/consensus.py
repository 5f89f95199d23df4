"""Plain Louvain beside the consensus on ALBERT: agreement between seeds, counts and precision."""

import argparse
import time
from itertools import combinations

import numpy as np
from sklearn.metrics import adjusted_rand_score

from conceptatlas import find_hierarchy, load_embeddings
from conceptatlas.evaluation.findings import LISTED_ABOVE_SIZE, NAME_SHARE
from conceptatlas.evaluation.labels import label_tokens
from conceptatlas.evaluation.partitions import Partitions
from conceptatlas.evaluation.words import Words
from outside_data import ALBERT, labelled, purity_and_coverage, references, row


def describe(level: np.ndarray, is_name: np.ndarray, labels: dict) -> list[float]:
    numbers = np.unique(level, return_inverse=True)[1]
    sizes = np.bincount(numbers)
    precision = np.bincount(numbers, is_name) / sizes
    named = precision[(sizes > LISTED_ABOVE_SIZE) & (precision >= NAME_SHARE)]
    purities = (purity_and_coverage(level, matrix)[0] for matrix in labels.values())
    shape = [len(sizes), sizes.max(), int(np.count_nonzero(sizes == 1))]
    return [*shape, len(named), named.mean() if len(named) else np.nan, *purities]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, nargs="+", default=[25, 100])
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    model = load_embeddings(ALBERT)
    labels = labelled(model)
    names = label_tokens(references()["names"], Words(model.tokens))
    is_name = names.tokens[:, [names.names.index(("overall", "name"))]].toarray().ravel()
    row(
        "runs",
        "k",
        "ARI",
        "communities",
        "largest",
        "singletons",
        "name communities",
        "their precision",
        *labels,
        "seconds",
    )
    for runs in (None, *options.runs):
        start = time.perf_counter()
        found = [
            Partitions.of(find_hierarchy(model, seed=seed, consensus_runs=runs))
            for seed in range(options.seeds)
        ]
        seconds = (time.perf_counter() - start) / options.seeds
        for depth, k in enumerate(found[0].ks):
            levels = [one.levels[depth] for one in found]
            agreement = [adjusted_rand_score(*pair) for pair in combinations(levels, 2)]
            means = np.mean([describe(level, is_name, labels) for level in levels], axis=0)
            cells = [
                *(f"{mean:,.0f}" for mean in means[:4]),
                *(f"{mean:.3f}" for mean in means[4:]),
            ]
            spread = f"{np.mean(agreement):.2f} ({min(agreement):.2f}-{max(agreement):.2f})"
            row(runs or "plain", k, spread, *cells, f"{seconds:.0f}")


if __name__ == "__main__":
    main()
