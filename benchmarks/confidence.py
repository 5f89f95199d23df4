"""ALBERT's confidence and cores from ten seeds, judged on three fresh ones."""

import numpy as np
from sklearn.metrics import adjusted_rand_score

from conceptatlas import find_hierarchy, load_embeddings
from conceptatlas.api.evaluating import stability_of
from conceptatlas.evaluation.confidence import CORE_FROM, in_core, votes
from conceptatlas.evaluation.partitions import ClusteredEmbeddings, Partitions
from outside_data import ALBERT, row


def main() -> None:
    albert = load_embeddings(ALBERT)
    model = ClusteredEmbeddings(albert, find_hierarchy(albert))
    table, ours = stability_of(model).confidence, model.partitions.levels
    confidence = table["confidence"].to_numpy().reshape(ours.shape)
    fresh = [Partitions.of(find_hierarchy(albert, seed=seed)).levels for seed in (101, 102, 103)]
    row("k", *model.partitions.ks)
    for title, chosen in {
        "all tokens": np.ones(ours.shape, bool),
        f"a confidence of {CORE_FROM} or more": confidence >= CORE_FROM,
        "the cores": in_core(model.partitions, table),
    }.items():
        cells = []
        for depth, is_chosen in enumerate(chosen):
            scores = [
                adjusted_rand_score(ours[depth, is_chosen], run[depth, is_chosen]) for run in fresh
            ]
            cells.append(f"{np.mean(scores):.2f} on {is_chosen.mean():.0%}")
        row(f"ARI, {title}", *cells)
    stays = np.mean([[votes(*pair)[0] for pair in zip(ours, run, strict=True)] for run in fresh], 0)
    values = np.unique(confidence)
    row("confidence", *(f"{value:.1f}" for value in values))
    row(
        "stays under a fresh seed",
        *(f"{stays[confidence == value].mean():.2f}" for value in values),
    )


if __name__ == "__main__":
    main()
