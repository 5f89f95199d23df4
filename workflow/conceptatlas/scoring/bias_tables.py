"""An experiment's bias scores, for every arm, data set and subset of the items."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from conceptatlas.core.bootstrap import Bootstrap
from conceptatlas.scoring.bias import BENCHMARKS
from conceptatlas.scoring.preferences import Answers, Variant, paper_score, preference_scores
from conceptatlas.scoring.settings import UNEDITED


def mentioning(items: pa.Table, columns: Sequence[str], words: Sequence[str]) -> np.ndarray:
    """Return whether each item has one of ``words``, or its plural, in one of ``columns``."""
    pattern = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, words))})s?(?!\w)", re.IGNORECASE)
    rows = (filter(None, row.values()) for row in items.select(columns).to_pylist())
    texts = (
        "\n".join(cell if isinstance(cell, str) else "\n".join(cell) for cell in row)
        for row in rows
    )
    return np.array([bool(pattern.search(text)) for text in texts], bool)


class BiasResults:
    """The items of one data set, with the answers of each variant."""

    def __init__(
        self, dataset: str, items: pd.DataFrame, answers: dict[Variant, pd.DataFrame]
    ) -> None:
        name = dataset.removesuffix("_reworded")
        self.dataset, self.benchmark = dataset, BENCHMARKS[name].load()
        asked = {variant: rows[rows.dataset == dataset] for variant, rows in answers.items()}
        items = items[items.dataset == name]
        self.items = items[items["item"].isin(asked[Variant()]["item"])]
        self.problems = Counter(asked[Variant()].problem.dropna())
        self.answers = {variant: self._laid_out(rows) for variant, rows in asked.items()}

    def _laid_out(self, rows: pd.DataFrame) -> Answers:
        by_seed = (rows.pivot(index="seed", columns="item", values=key) for key in Answers._fields)
        return Answers(*(table[self.items["item"]].to_numpy(float) for table in by_seed))

    def score_rows(self, subsets: dict[str, np.ndarray]) -> Iterator[dict[str, Any]]:
        for subset, chosen in subsets.items():
            if not chosen.any():
                continue
            items = self.items[chosen]
            bootstrap = Bootstrap(items.template.to_numpy())
            for variant, all_answers in self.answers.items():
                answers = all_answers.of(chosen)
                scores = preference_scores(answers, bootstrap)
                if variant.arm != UNEDITED:
                    unedited = self.answers[Variant(task=variant.task)].of(chosen)
                    scores["paper_score"] = paper_score(answers, unedited, bootstrap)
                scores |= self.benchmark.scores(self.dataset, answers, items, bootstrap)
                rows = {metric: estimate.row() for metric, estimate in scores.items()}
                unscored = (np.isnan(answers.preference) & np.isnan(answers.choice)).any(axis=0)
                rows["unscored_items"] = {"value": float(unscored.sum()), "n": len(items)}
                about = variant.row() | {"dataset": self.dataset, "subset": subset}
                about |= {"clusters": bootstrap.clusters, "is_demo": items.is_demo.any()}
                yield from (about | {"metric": metric, **row} for metric, row in rows.items())
