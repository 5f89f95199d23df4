"""The target `tasks`: what a model loses when patches replace its rows.

torch is imported only by the steps that run the model.
"""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.io.tables import provenance, with_provenance
from conceptatlas.lm.settings import TrainingSettings
from conceptatlas.scoring.tasks import TASKS
from conceptatlas.tasks.scores import run_table, score_table
from conceptatlas.tasks.terms import MERGING_ARMS

Settings = dict[str, Any]
"""A step's settings, as `TaskPlan` gives them and as its tables record them."""


def measure_loss(
    folder: Path,
    clustered: ClusteredEmbeddings,
    text: pa.Table,
    patches: Sequence[pa.Table],
    settings: Settings,
) -> pa.Table:
    """Score the text with merged rows at every level, and with each of the edits' ``patches``."""
    from conceptatlas.editing.apply import fitting_patch
    from conceptatlas.lm.device import hardware
    from conceptatlas.lm.model import Model
    from conceptatlas.tasks.arms import merging_patch
    from conceptatlas.tasks.language_loss import Arm, loss_table

    model = Model(folder)
    merged = (
        Arm(arm, k, merging_patch(model, clustered, arm, k, 0))
        for arm in MERGING_ARMS
        for k in clustered.partitions.ks
    )
    edited = (
        Arm(name, None, fitting_patch(model, table, "edit", 0))
        for name, table in zip(settings["edits"], patches, strict=True)
    )
    return clustered.partitions.with_provenance(
        loss_table(model, text["words"].to_pylist(), chain(merged, edited)),
        data=provenance(text)["data"],
        notice=provenance(text)["notice"],
        settings={key: settings[key] for key in ("max_sentences", "edits")},
        hardware=hardware(),
    )


def tune(
    folder: Path,
    examples: pa.Table,
    settings: Settings,
    *,
    task: str,
    arm: str,
    seed: int,
    clustered: ClusteredEmbeddings | None,
    patches: pa.Table | None,
    checkpoints: Path,
    model_facts: dict[str, Any],
) -> pa.Table:
    """Return the predictions of one fine-tune.

    An arm that merges rows takes the ``clustered`` table, and an edit's arm takes its ``patches``.
    """
    from conceptatlas.editing.apply import fitting_patch, write_rows
    from conceptatlas.lm.device import hardware
    from conceptatlas.tasks.arms import distinct_rows, merging_patch
    from conceptatlas.tasks.task_model import TaskModel

    tuned = TaskModel(folder, TASKS[task], TrainingSettings.parse(settings["training"]), seed)
    model = tuned.model
    if clustered:
        write_rows(model.table, merging_patch(model, clustered, arm, settings["k"], seed))
    if patches is not None:
        write_rows(model.table, fitting_patch(model, patches, "edit", seed))
    run = {"task": task, "arm": arm, "seed": seed, "rows": distinct_rows(model.table)}
    tuned.tune(examples, settings["freeze_embeddings"], checkpoints)
    run["rows_after"] = distinct_rows(model.table)
    return with_provenance(
        tuned.predict(examples), settings=settings, model=model_facts, run=run, hardware=hardware()
    )


def score(
    benchmarks: Sequence[pa.Table], predictions: Sequence[pa.Table], settings: Settings
) -> tuple[pa.Table, pa.Table]:
    """Return each seed's scores, and each arm's over its seeds."""
    data = {
        f"{facts['task']} {split}": cited
        for facts in map(provenance, benchmarks)
        for split, cited in facts["data"].items()
    }
    tuning = provenance(predictions[0]) if predictions else {}
    facts = {key: tuning[key] for key in tuning.keys() & {"model", "hardware", "packages"}}
    facts |= {"data": data, "settings": settings}
    runs = run_table(benchmarks, predictions)
    return with_provenance(runs, **facts), with_provenance(score_table(runs), **facts)
