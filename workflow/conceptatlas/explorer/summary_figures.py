"""Figures of the results that have none in the report."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from conceptatlas.evaluation.category_scores import ALL
from conceptatlas.evaluation.words import marked_texts
from conceptatlas.explorer.lettering import drawable, entitle
from conceptatlas.explorer.marks import PALETTE
from conceptatlas.health.result import IN_WORDS

_MOST_ROWS = 25


def _plain(title: str, height: float = 3.2) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(6, height), layout="constrained")
    entitle(figure, drawable(title, 100))
    return figure, figure.subplots()


def _bars(title: str, names: list[str], values: Any, meaning: str, colours: Any = None) -> Figure:
    figure, axes = _plain(title, 1.1 + 0.2 * max(len(names), 2))
    axes.barh(range(len(names)), values, color=colours or PALETTE[0])
    axes.set_yticks(range(len(names)), [drawable(name, 40) for name in names])
    axes.set(xlabel=meaning, ylim=(max(len(names), 1) - 0.5, -0.5))
    return figure


def draw_lengths(lengths: np.ndarray) -> Figure:
    figure, axes = _plain("The lengths of the rows")
    axes.hist(lengths.astype(np.float64).round(5), bins=60, color=PALETTE[0])
    axes.set(xlabel="length", ylabel="tokens")
    return figure


def draw_sizes(tree: pa.Table) -> Figure:
    figure, axes = _plain("The sizes of the communities at each level")
    ks = tree["k"].unique().to_pylist()
    sizes = [tree.filter(pc.field("k") == k)["size"].to_numpy() for k in ks]
    titles = [f"k = {k}\n{len(level_sizes):,}" for k, level_sizes in zip(ks, sizes, strict=True)]
    axes.boxplot(sizes, tick_labels=titles, whis=(0, 100))
    axes.set(yscale="log", ylabel="tokens", xlabel="level, and its number of communities")
    axes.yaxis.set(major_formatter="{x:,.0f}", minor_formatter="")
    return figure


def draw_cores(agreement: pa.Table) -> Figure:
    figure, axes = _plain("Agreement with other seeds")
    titles = {
        "adjusted_rand": "all tokens (ARI)",
        "core_adjusted_rand": "the cores (ARI)",
        "core_share": "share of tokens in cores",
    }
    means = agreement.to_pandas().groupby("k", sort=False).mean()
    for (key, title), colour in zip(titles.items(), PALETTE, strict=False):
        if key in means:
            axes.plot([*map(str, means.index)], means[key], "o-", color=colour, label=title)
    axes.set(xlabel="k", ylim=(0, 1.02))
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


def draw_members(name: str, members: pa.Table) -> Figure:
    rows = members.to_pylist()
    rows = rows[:: len(rows) // _MOST_ROWS + 1]
    colours = ["0.7" if row["core"] is False else PALETTE[0] for row in rows]
    shares = [row["confidence"] or 0 for row in rows]
    meaning = f"confidence of {len(rows)} of its {len(members):,} members (grey: the fringe)"
    return _bars(name, [row["text"] for row in rows], shares, meaning, colours)


def draw_neighbours(table: pa.Table) -> Figure:
    rows = table.slice(0, _MOST_ROWS)
    return _bars("The nearest tokens", marked_texts(rows), rows["similarity"].to_numpy(), "cosine")


def draw_alignment(scores: pa.Table) -> Figure:
    rows = scores.to_pandas()
    figure, axes = _plain(f"{rows.model_a[0]} and {rows.model_b[0]}")
    axes.plot(rows.k, rows.alignment, "o-", color=PALETTE[0], label="the two models")
    axes.plot(rows.k, rows.chance, ":", color="0.4", label="chance")
    axes.set(xlabel="k", ylabel="share of the k nearest that both have", ylim=(0, 1.02))
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


def draw_problems(tokens: pa.Table) -> Figure:
    counts = tokens["problem"].value_counts().to_pylist()
    names, title = (
        [IN_WORDS[row["values"]] for row in counts],
        "Suspect rows" if counts else "No suspects",
    )
    return _bars(title, names, [row["counts"] for row in counts], "tokens")


def draw_movement(tokens: pa.Table) -> Figure:
    moved = tokens.filter(pc.field("touched")).sort_by([("moved", "descending")])
    rows = moved.slice(0, _MOST_ROWS).to_pydict()
    title = "The tokens that training moved most" if len(moved) else "Training moved no token"
    return _bars(title, rows["token"], rows["moved"], "in typical lengths of a row")


def draw_ranking(ranking: pa.Table) -> Figure:
    rows = [row for row in ranking.to_pylist() if row["score"] is not None]
    categories = sorted({row["category"] for row in rows}, key=lambda name: (name != ALL, name))
    models = sorted({row["model"] for row in rows})
    height = 1.4 + len(categories) * (0.12 + 0.06 * len(models))
    figure, axes = _plain("How well each category is held (95% intervals)", height)
    for turn, model in enumerate(models):
        model_rows = [row for row in rows if row["model"] == model]
        colour = PALETTE[turn % len(PALETTE)]
        shift = 0.7 * ((turn + 0.5) / len(models) - 0.5)
        places = [categories.index(row["category"]) + shift for row in model_rows]
        score, low, high = ([row[key] for row in model_rows] for key in ("score", "low", "high"))
        axes.hlines(places, low, high, colour, linewidth=0.8)
        axes.plot(score, places, "o", color=colour, markersize=3, label=drawable(model, 30))
    axes.axvline(0.5, color="0.4", linestyle=":", label="chance")
    axes.set_yticks(range(len(categories)), [drawable(name, 40) for name in categories])
    axes.set(xlabel="score", ylim=(max(len(categories), 1) - 0.5, -0.5))
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure
