"""Everything that an experiment found, from the answers and tags of its arms."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from conceptatlas.debias.damage import damage_rows
from conceptatlas.debias.settings import Experiment
from conceptatlas.debias.verdict import Judgement, halves, judge, most_promising
from conceptatlas.scoring.bias_tables import BiasResults, mentioning
from conceptatlas.scoring.preferences import Variant

_VARIANT = {"arm": pa.string(), "method": pa.string(), "strength": pa.float64()}
_SCORE_SCHEMA = pa.schema(
    {"model": pa.string(), **_VARIANT}
    | {"dataset": pa.string(), "subset": pa.string(), "fine_tuned": pa.bool_()}
    | {"task": pa.string(), "metric": pa.string()}
    | dict.fromkeys(("value", "low", "high"), pa.float64())
    | {"n": pa.int64(), "clusters": pa.int64(), "is_demo": pa.bool_()}
)


@dataclass(frozen=True)
class Outcome:
    scores: pa.Table
    answered: pa.Table
    is_demo: bool  # of the items behind the verdict
    judgements: list[Judgement]
    final: Judgement
    problems: Counter[str]

    @property
    def verdicts(self) -> pa.Table:
        rows = [
            row | {"is_final": judgement is self.final, "is_demo": self.is_demo}
            for judgement in self.judgements
            for row in judgement.rows()
        ]
        numbers = dict.fromkeys(("difference", "low", "high"), float)
        return pa.Table.from_pandas(pd.DataFrame(rows).astype(numbers), preserve_index=False)


def find_outcome(
    experiment: Experiment,
    items: pa.Table,
    answers: dict[Variant, pa.Table],
    sentences: dict[str, pa.Table],
    tags: dict[Variant, list[pa.Table]],
    told_apart: Mapping[str, float] = {},
) -> Outcome:
    """``answers`` has every seed of a variant in one table, and ``sentences`` a table per task.

    ``told_apart`` has, for each edit, the share of its rows that are nearest to what they were.
    """
    listed = items.to_pandas()
    frames = {variant: table.to_pandas() for variant, table in answers.items()}
    words = [word for group in experiment.groups for word in group.words]
    listed["mentions_group"] = mentioning(items, ("context", "answers", "people"), words)
    listed["targets_group"] = mentioning(items, ("target",), words)
    is_sweep = len(experiment.edits) > 1
    rows: list[dict[str, Any]] = []
    problems: Counter[str] = Counter()
    for dataset in frames[Variant()].dataset.unique():
        results = BiasResults(dataset, listed, frames)
        group = results.items.mentions_group.to_numpy()
        subsets = {"group": group}
        if dataset == "bbq":
            subsets |= halves(results.items.template.to_numpy(), group) if is_sweep else {}
            judgements = [
                judge(results, edit, subset, chosen, told_apart.get(edit.name, 1))
                for subset, chosen in subsets.items()
                for edit in experiment.edits.values()
            ]
        rows += results.score_rows(subsets | {"rest": ~group, "all": np.ones_like(group)})
        problems += {f"{dataset}: {reason}": count for reason, count in results.problems.items()}
    for task, table in sentences.items():
        rows += damage_rows(
            task, table, {variant: seeds for variant, seeds in tags.items() if variant.task == task}
        )
    # If a task was tuned on sample data, every score after that tuning is only a demonstration.
    on_samples = {task for task, table in sentences.items() if table["is_demo"][0].as_py()}
    rows = [
        row
        | {"model": experiment.model, "is_demo": bool(row["is_demo"] or row["task"] in on_samples)}
        for row in rows
    ]
    final = judgements[0]
    if is_sweep:
        best = most_promising(
            [judgement for judgement in judgements if judgement.subset == "group_choice"]
        )
        by_subset_and_edit = {
            (judgement.subset, judgement.edit): judgement for judgement in judgements
        }
        final = by_subset_and_edit["group_held_out", best]
    is_demo = bool(listed.is_demo[listed.dataset == "bbq"].any())
    scores = pa.Table.from_pylist(rows, _SCORE_SCHEMA)
    return Outcome(
        scores, _item_table(listed, frames, on_samples), is_demo, judgements, final, problems
    )


def _item_table(
    listed: pd.DataFrame, frames: dict[Variant, pd.DataFrame], on_samples: set[str]
) -> pa.Table:
    answers = pd.concat(frame.assign(**variant.row()) for variant, frame in frames.items())
    marks = ("ambiguous", "label", "mentions_group", "targets_group", "is_demo")
    about = listed[["item", "template", *marks]]
    joined = answers.merge(about, on="item", validate="many_to_one")
    joined["is_demo"] |= joined.task.isin(on_samples)
    types = {"choice": "Int8", "label": "Int8", "strength": float}
    texts = dict.fromkeys(("method", "task", "problem"), "string")
    return pa.Table.from_pandas(joined.astype(types | texts), preserve_index=False)
