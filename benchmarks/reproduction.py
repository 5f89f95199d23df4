"""Print our rows of tables 1, 3 and 4 in docs/reproduction.md. The argument is a GloVe file."""

import sys

from conceptatlas import Embeddings, align, find_hierarchy, load_embeddings
from outside_data import ALBERT, T5_BASE, row

T5_SMALL, GPT2 = "google-t5/t5-small", "openai-community/gpt2"
SEEDS = range(5)


def community_counts(name: str, model: Embeddings, max_levels: int | None) -> None:
    """Print the lowest and highest count over the seeds, at each k."""
    trees = (find_hierarchy(model, seed=seed, max_levels=max_levels).tree for seed in SEEDS)
    counts = [tree["k"].value_counts().field("counts").to_pylist() for tree in trees]
    spans = (f"{min(level):,}-{max(level):,}" for level in zip(*counts, strict=True))
    row(name, f"max_levels {max_levels}", f"{len(model.kept_ids):,}", *spans)


def alignment(first: str, second: str, keep_special: bool) -> None:
    models = (load_embeddings(source, keep_special=keep_special) for source in (first, second))
    scores = align(*models).scores.to_pydict()
    values = (f"{value:.3f}" for value in scores["alignment"])
    row(first, second, f"keep_special {keep_special}", f"{scores['shared_tokens'][0]:,}", *values)


if __name__ == "__main__":
    for name in (ALBERT, T5_BASE):
        for levels in (None, 2):
            community_counts(name, load_embeddings(name), levels)
    for path in sys.argv[1:]:
        community_counts(path, load_embeddings(path, restrict_to=ALBERT), None)
    for pair in ((T5_SMALL, T5_BASE), (ALBERT, T5_BASE)):
        alignment(*pair, keep_special=True)
    for pair in ((ALBERT, T5_SMALL), (ALBERT, GPT2), (GPT2, T5_SMALL)):
        alignment(*pair, keep_special=False)
