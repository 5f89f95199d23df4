"""Rank a project's models on THINGS, and set their typicality beside people's ratings."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import spearmanr, ttest_1samp
from transformers import AutoTokenizer

import conceptatlas as ca
from conceptatlas.datasets.categories import given_categories
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.evaluation.pooling import Pooler
from conceptatlas.evaluation.user_terms import term_table


def agreement(terms: pd.DataFrame) -> str:
    """Return the mean rank correlation within a category. A low rating means typical."""
    each = [
        spearmanr(members.typicality, -members.rating)[0]
        for _, members in terms.dropna(subset="typicality").groupby("category")
        if len(members) >= 5
    ]
    low, high = ttest_1samp(each, 0).confidence_interval()
    return f"{np.mean(each):.2f} ({low:.2f} to {high:.2f})"


def true_pieces(model: ca.Embeddings, words: set[str]) -> float:
    """Return the share of pooled terms that are cut as the model's tokenizer cuts them."""
    pooler, tokenizer = Pooler(model), AutoTokenizer.from_pretrained(model.provenance["source"])
    cut = {word: pooler.ids[pooler.pieces(word)].tolist() for word in words}
    return np.mean(
        [
            ids == tokenizer(f" {word}", add_special_tokens=False).input_ids
            for word, ids in cut.items()
            if len(ids) > 1
        ]
    )


def main(project: Path, data: Path) -> None:
    results, things = ca.open_results(project), data / "things/category53_longFormat.tsv"
    rosch = data / "rosch1975/rosch1975_ratings.csv"
    models = {name: results.embeddings(name) for name in results.models}
    ratings, words = pd.read_csv(rosch).rename(columns={"item": "term"}), pd.read_table(things).Word
    for row in ca.rank_models(models, categories=things).to_pylist()[: len(models)]:
        model = ClusteredEmbeddings(models[row["model"]], results.hierarchy(row["model"]))
        terms = term_table(model, [given_categories(rosch)]).to_pandas().merge(ratings)
        cells = [
            "{model} | {pooled} of {terms} | {score:.3f} ({low:.3f} to {high:.3f})".format(**row),
            "{score_single:.3f} ({low_single:.3f} to {high_single:.3f})".format(**row),
            f"{true_pieces(model.embeddings, {*words}):.0%}",
            agreement(terms),
            agreement(terms[~terms.pooled]),
        ]
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path, help="a folder in which communities has been run")
    parser.add_argument("data", type=Path, help="the folder that holds things/ and rosch1975/")
    main(**vars(parser.parse_args()))
