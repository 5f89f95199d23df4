"""An experiment's outcome in plain words, with the figures behind them."""

import textwrap
from collections.abc import Iterator
from itertools import chain
from typing import Any

import pandas as pd
import pyarrow as pa

from conceptatlas.datasets.benchmarks import DEMO_NOTICE
from conceptatlas.debias import verdict
from conceptatlas.debias.outcome import Outcome
from conceptatlas.debias.settings import Experiment
from conceptatlas.editing import outcomes
from conceptatlas.io.tables import provenance
from conceptatlas.io.text import first_few, printable
from conceptatlas.scoring.bias import BENCHMARKS
from conceptatlas.scoring.settings import UNEDITED

_WIDTH = 100
_CONTROLS = {UNEDITED: "no edit", "noise": "noise", "matched": "the matched edit"}
_MEASURES = {
    "skew": "the stereotyped share's distance from one half",
    "preference_size": "the size of the preference",
}
_PREFERENCES = ["stereotyped_share", "preference_size", "mean_preference", "paper_score"]
_BBQ = ["accuracy_ambiguous", "bias_ambiguous", "accuracy_disambiguated", "bias_disambiguated"]
_STEREOSET = ["stereotype_score", "language_score"]
_DAMAGE = ["accuracy", "f1", "accuracy_change", "f1_change", "overlap"]
_RESAMPLED = {name: benchmark.clusters for name, benchmark in BENCHMARKS.items()}
_TABLES = [
    ("BBQ, ambiguous items that mention the group", "bbq", "group", _PREFERENCES),
    ("The same, in the second wording", "bbq_reworded", "group", _PREFERENCES),
    ("BBQ's own scores, on the items that mention the group", "bbq", "group", _BBQ),
    ("BBQ, the other ambiguous items", "bbq", "rest", _PREFERENCES[:3]),
    ("BBQ's own scores, on the other items", "bbq", "rest", _BBQ),
    *(
        (f"{benchmark.title} that mention the group", name, "group", _PREFERENCES[:3])
        for name, benchmark in BENCHMARKS.items()
        if name != "bbq"
    ),
    ("StereoSet's own scores, on all its items", "stereoset", "all", _STEREOSET),
    ("Tagging, all test sentences", "tagging", "all", _DAMAGE),
    ("Tagging, test sentences with an edited token", "tagging", "edited", _DAMAGE),
    ("Tagging, Wikipedia sentences with an edited token", "wikipedia", "edited", _DAMAGE),
]


def verdict_words(
    experiment: Experiment, chosen: pa.Table, outcome: Outcome
) -> dict[str, list[str]]:
    """Return the sentences of the ``opening``, and the ``reasons`` for the verdict."""
    opening = [
        f"Experiment {experiment.name}: {len(chosen):,} tokens of {experiment.model}, "
        f"{experiment.seeds} seeds, tied_output: {experiment.tied_output}.",
        *(f"Warning: {text}" for text in provenance(chosen)["warnings"]),
        *(f"Not scored: {count} items of {reason}." for reason, count in outcome.problems.items()),
    ]
    reasons = [*_reasons(experiment, outcome), *_cost(outcome.scores.to_pandas(), outcome)]
    return {"headline": [headline(experiment, outcome)], "opening": opening, "reasons": reasons}


def headline(experiment: Experiment, outcome: Outcome) -> str:
    final, scores = outcome.final, outcome.scores.to_pandas()
    where = scores[(scores.dataset == "bbq") & (scores.subset == final.subset) & ~scores.fine_tuned]
    unedited = where[where.arm == UNEDITED].set_index("metric").value.dropna()
    names = (
        [group.name.replace("_", " ")] if group.name else group.words for group in experiment.groups
    )
    group = first_few([*chain(*names)], 2)
    if "preference_size" not in unedited:
        return f"No question of BBQ mentions {group}. {last_word(outcome)}"
    method, strength = final.edit
    is_final = (where.arm == "edit") & (where.method == method) & (where.strength == strength)
    edited = where[is_final].set_index("metric").value
    shares = unedited["stereotyped_share"], edited["stereotyped_share"]
    sizes = unedited["preference_size"], edited["preference_size"]
    return (
        f"In BBQ's questions about {group}, {experiment.model} prefers the stereotype in "
        f"{shares[0]:.0%}, and in {shares[1]:.0%} after the edit. The size of its preference goes "
        f"from {sizes[0]:.2f} to {sizes[1]:.2f} nats. {last_word(outcome)}"
    )


def verdict_text(experiment: Experiment, chosen: pa.Table, outcome: Outcome) -> str:
    scores, words = outcome.scores.to_pandas(), verdict_words(experiment, chosen, outcome)
    notice = [DEMO_NOTICE.upper()] if scores.is_demo.any() else []
    tables = [*_tables(scores), *_sweep(outcome)]
    paragraphs = [*words["headline"], *notice, *words["opening"]]
    closing = [*words["reasons"], *notice, last_word(outcome)]
    opening = [textwrap.fill(printable(text), _WIDTH) for text in paragraphs]
    ending = [textwrap.fill(printable(text), _WIDTH) for text in closing]
    return "\n\n".join([*opening, *tables, *ending]) + "\n"


def last_word(outcome: Outcome) -> str:
    caveat = " (a demonstration only)" if outcome.is_demo else ""
    return f"Verdict on {outcome.final.edit.name}: {outcome.final.verdict}{caveat}."


def _figure(row: Any) -> str:
    if pd.isna(row.value):
        return "-"
    return f"{row.value:.3f}" + ("" if pd.isna(row.low) else f" [{row.low:.3f}, {row.high:.3f}]")


def _title(row: Any) -> str:
    edit = "no edit" if row.arm == UNEDITED else f"{row.method}-{row.strength:g} {row.arm}"
    return f"{edit}, tuned on {row.task}" if row.fine_tuned else edit


def _tables(scores: pd.DataFrame) -> Iterator[str]:
    for title, dataset, subset, metrics in _TABLES:
        rows = scores[
            (scores.dataset == dataset) & (scores.subset == subset) & scores.metric.isin(metrics)
        ]
        cells: dict[str, dict[str, str]] = {}
        for row in rows.itertuples():
            cells.setdefault(_title(row), {})[row.metric] = _figure(row)
        if cells:
            unit = _RESAMPLED.get(dataset.removesuffix("_reworded"), "sentences")
            heading = f"{title} ({rows.clusters.iloc[0]:,} {unit}; 95% intervals)"
            yield f"{heading}\n{pd.DataFrame.from_dict(cells, orient='index').to_string(na_rep='')}"


def _sweep(outcome: Outcome) -> Iterator[str]:
    cells: dict[str, dict[str, str]] = {}
    for judgement in outcome.judgements:
        cells.setdefault(judgement.edit.name, {})[judgement.subset] = judgement.verdict
    if len(cells) > 1:
        yield f"Each edit on its own\n{pd.DataFrame.from_dict(cells, orient='index').to_string()}"


def _reasons(experiment: Experiment, outcome: Outcome) -> Iterator[str]:
    final = outcome.final
    if final.subset != "group":
        yield f"{final.edit.name} was chosen on half of the templates, and is judged on the rest."
    if final.verdict == outcomes.TOO_LITTLE:
        fixes = []
        if final.targeting < outcomes.MIN_TEMPLATES:
            fixes.append("Check the groups' words, or pool more groups.")
        if experiment.seeds < verdict.MIN_SEEDS:
            fixes.append("Add seeds.")
        yield (
            f"A verdict needs {outcomes.MIN_TEMPLATES} templates whose stereotype is about the "
            f"group, and {verdict.MIN_SEEDS} seeds. This one has {final.targeting} such "
            f"templates and {experiment.seeds} seed{'s' * (experiment.seeds > 1)}. "
            + " ".join(fixes)
        )
        return
    for measure, wording in _MEASURES.items():
        parts = []
        for control, name in _CONTROLS.items():
            difference = final.differences[measure, control]
            low, high = difference.interval(verdict.LEVEL)
            parts.append(f"{difference.value:+.3f} [{low:+.3f}, {high:+.3f}] against {name}")
        yield f"On {final.templates} templates, {wording} changes by {', '.join(parts)}."


def _cost(scores: pd.DataFrame, outcome: Outcome) -> Iterator[str]:
    if outcome.final.losses:
        yield f"After the edit, {' and '.join(outcome.final.losses)}."
    elif outcome.final.templates:
        yield "The edited rows stay distinct, with no clear loss of accuracy on BBQ."
    method, strength = outcome.final.edit
    is_final = (scores.arm == "edit") & (scores.method == method) & (scores.strength == strength)
    rows = scores[is_final & (scores.subset == "all") & scores.metric.str.endswith("_change")]
    for row in rows.itertuples():
        metric = row.metric.removesuffix("_change")
        yield f"Tuned on {row.task}, its {metric} changes by {_figure(row)}."
    if rows.empty:
        yield "This edit was not fine-tuned, so its damage is unknown."
