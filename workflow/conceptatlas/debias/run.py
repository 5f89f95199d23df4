"""The target `debias`: an experiment's patches, bias before and after, and the verdict.

torch is imported only by the steps that run the model.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from conceptatlas.debias.outcome import find_outcome
from conceptatlas.debias.settings import Experiment
from conceptatlas.debias.stored_runs import answers_by_variant, tags_by_variant, with_run_provenance
from conceptatlas.debias.verdict_text import verdict_text, verdict_words
from conceptatlas.editing.patches import Patches
from conceptatlas.io.tables import provenance
from conceptatlas.lm.settings import TrainingSettings
from conceptatlas.scoring.settings import UNEDITED, ScoringSettings

if TYPE_CHECKING:
    from conceptatlas.debias.runner import BiasRunner
    from conceptatlas.debias.tagger import Tagger

Settings = dict[str, Any]
"""A step's settings, as `DebiasPlan` gives them and as its tables record them."""


class Judged(NamedTuple):
    scores: pa.Table
    answered: pa.Table
    verdicts: pa.Table
    text: str
    headline: str


def score_unedited(
    folder: Path, items: pa.Table, settings: Settings
) -> tuple[pa.Table, np.ndarray]:
    """Return the answers, and the states that spare an edit the items which it leaves alone."""
    from conceptatlas.debias.runner import with_columns

    answers, states = _runner(folder, items, settings).answer()
    answers = with_columns(answers, arm=UNEDITED, seed=0)
    return _recorded(answers, [items], settings, variant={}), states


def score_patches(
    folder: Path, items: pa.Table, patches: pa.Table, states: np.ndarray, settings: Settings
) -> pa.Table:
    runner = _runner(folder, items, settings)
    answers = runner.answer_edited(Patches(patches), states, settings["tied_output"])
    return _recorded(answers, [items], settings, variant=settings["edit"])


def tune_tagger(
    folder: Path, sentences: pa.Table, patches: pa.Table | None, settings: Settings, weights: Path
) -> None:
    """Write the tuned ``weights``. A run that breaks off resumes from a checkpoint beside them."""
    from conceptatlas.editing.apply import fitting_patch

    tagger, patch = _tagger(folder, sentences, settings), None
    if patches is not None:
        patch = fitting_patch(tagger.model, patches, settings["variant"]["arm"], settings["seed"])
    checkpoints = weights.with_name("checkpoints")
    tagger.tune(patch, checkpoints)
    tagger.save(weights, checkpoints)


def score_tuned(
    folder: Path,
    weights: Path,
    sentences: pa.Table,
    items: pa.Table,
    patches: pa.Table | None,
    settings: Settings,
) -> tuple[pa.Table, pa.Table]:
    """Return a tuned tagger's tags, and its encoder's answers to the bias items."""
    from conceptatlas.debias.runner import with_columns

    variant, seed = settings["variant"], settings["seed"]
    tagger = _tagger(folder, sentences, settings)
    tagger.restore(weights)
    patch = None if patches is None else Patches(patches).of(variant["arm"], seed)
    tags = tagger.predict(set(patch.token_ids.tolist()) if patch else set())
    runner = _runner(folder, items, settings)
    answers = runner.answer_tuned(tagger.model, patch, settings["tied_output"])
    answers = with_columns(answers, arm=variant["arm"], seed=seed)
    return (
        _recorded(tags, [sentences], settings, variant=variant, seed=seed),
        _recorded(answers, [items, sentences], settings, variant=variant, seed=seed),
    )


def judge(
    settings: Settings,
    *,
    vectors: np.ndarray,
    chosen: pa.Table,
    patches: Sequence[pa.Table],
    items: pa.Table,
    answers: Sequence[pa.Table],
    sentences: Sequence[pa.Table],
    tags: Sequence[pa.Table],
) -> Judged:
    """``patches`` has a table for each of the experiment's edits, in their order."""
    experiment = Experiment.parse(settings["experiment"])
    by_task = {provenance(table)["settings"]["task"]: table for table in sentences}
    told_apart = {
        edit: Patches(table).told_apart(vectors)
        for edit, table in zip(experiment.edits, patches, strict=True)
    }
    outcome = find_outcome(
        experiment, items, answers_by_variant(answers), by_task, tags_by_variant(tags), told_apart
    )
    words = verdict_words(experiment, chosen, outcome)

    def recorded(table: pa.Table) -> pa.Table:
        model = provenance(chosen)["model"]
        return with_run_provenance(table, [items, *sentences], settings, model=model, words=words)

    return Judged(
        scores=recorded(outcome.scores),
        answered=recorded(outcome.answered),
        verdicts=recorded(outcome.verdicts),
        text=verdict_text(experiment, chosen, outcome),
        headline=words["headline"][0],
    )


def _runner(folder: Path, items: pa.Table, settings: Settings) -> "BiasRunner":
    from conceptatlas.debias.runner import BiasRunner

    return BiasRunner(folder, items, ScoringSettings.parse(settings["scoring"]))


def _tagger(folder: Path, sentences: pa.Table, settings: Settings) -> "Tagger":
    from conceptatlas.debias.tagger import Tagger

    return Tagger(folder, sentences, TrainingSettings.parse(settings["training"]), settings["seed"])


def _recorded(table: pa.Table, data: list[pa.Table], settings: Settings, **facts: Any) -> pa.Table:
    from conceptatlas.lm.device import hardware

    return with_run_provenance(table, data, settings, **facts, hardware=hardware())
