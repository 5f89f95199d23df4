"""Each run's scores, and each arm's mean with an interval over seeds."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.stats import t

from conceptatlas.io.tables import provenance
from conceptatlas.scoring.task_metrics import METRICS
from conceptatlas.scoring.tasks import SPANS, TASKS, Task
from conceptatlas.tasks.terms import MIDPOINT, RANDOM_GROUPS, UNEDITED_ARM

SCORE = "score"
_NAMES = dict.fromkeys(("task", "arm", "metric"), pa.string())
_RUNS = pa.schema(
    _NAMES
    | {"seed": pa.int64(), "value": pa.float64(), "constant": pa.float64(), "is_slice": pa.bool_()}
    | dict.fromkeys(("train", "dev", "rows", "rows_after"), pa.int64())
)
_ESTIMATES = [f"{of}{end}" for of in ("change", "over_control") for end in ("", "_low", "_high")]
_SCORES = pa.schema(
    _NAMES
    | dict.fromkeys(("value", "low", "high", *_ESTIMATES, "constant"), pa.float64())
    | dict.fromkeys(("seeds", "train", "dev", "rows", "rows_after"), pa.int64())
    | {"is_slice": pa.bool_()}
)


def run_table(benchmarks: Sequence[pa.Table], predictions: Sequence[pa.Table]) -> pa.Table:
    rows = []
    for benchmark in benchmarks:
        facts, gold = provenance(benchmark), benchmark.filter(pc.field("split") == "dev")
        task = TASKS[facts["task"]]
        blind = [_measured(task, gold, answers) for answers in _constant_answers(task, len(gold))]
        for predicted in predictions:
            if (run := provenance(predicted)["run"])["task"] == facts["task"]:
                about = run | facts["sizes"] | {"is_slice": facts["is_slice"]}
                for name, value in _measured(task, gold, predicted).items():
                    constant = max(scores[name] for scores in blind)
                    rows.append(about | {"metric": name, "value": value, "constant": constant})
    return pa.Table.from_pylist(rows, _RUNS)


def score_table(runs: pa.Table) -> pa.Table:
    """Differences are paired by seed, which fixes the new layer and the order of examples."""
    groups = defaultdict(list)
    for row in runs.to_pylist():
        groups[row["task"], row["metric"], row["arm"]].append(row)
    values = {
        key: np.array([row["value"] for row in sorted(rows, key=lambda row: row["seed"])])
        for key, rows in groups.items()
    }
    scores = []
    for (task, metric, arm), rows in groups.items():
        by_seed = values[task, metric, arm]
        row = rows[0] | dict(zip(("value", "low", "high"), mean_interval(by_seed), strict=True))
        row |= {"seeds": len(rows), "rows_after": max(run["rows_after"] for run in rows)}
        for name, other, applies in (
            ("change", UNEDITED_ARM, arm != UNEDITED_ARM),
            ("over_control", RANDOM_GROUPS, arm == MIDPOINT),
        ):
            if applies:
                found = mean_interval(by_seed - values[task, metric, other])
                row |= dict(zip((name, f"{name}_low", f"{name}_high"), found, strict=True))
        scores.append(row)
    return pa.Table.from_pylist(scores, _SCORES)


def mean_interval(values: np.ndarray) -> tuple[float, float | None, float | None]:
    """Return the mean with Student's 95% interval. One seed gives none."""
    mean = float(values.mean())
    if len(values) < 2:
        return mean, None, None
    reach = t.ppf(0.975, len(values) - 1) * values.std(ddof=1) / np.sqrt(len(values))
    return mean, mean - reach, mean + reach


def _measured(task: Task, gold: pa.Table, predicted: pa.Table) -> dict[str, float]:
    """The score is the mean of a task's metrics, as GLUE ranks by; for SQuAD it is F1."""
    found = {name: float(METRICS[name](gold, predicted)) for name in task.metrics}
    counted = task.metrics[:1] if task.outputs == SPANS else task.metrics
    return {SCORE: float(np.mean([found[name] for name in counted]))} | found


def _constant_answers(task: Task, count: int) -> Iterator[pa.Table]:
    """Yield the predictions of each model that ignores its input."""
    columns: list[dict[str, Any]] = [{"outputs": [row] * count} for row in np.eye(task.outputs)]
    return map(pa.table, columns or [{"answer": [""] * count}])
