"""The paper's figures of one model: its tree, its maps of names and places, and number order."""

from collections import defaultdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from conceptatlas.evaluation.findings import Findings
from conceptatlas.evaluation.numerals import read_numeral
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.explorer.layout import NEIGHBOURS, lay_out, principal_plane
from conceptatlas.explorer.lettering import drawable, entitle
from conceptatlas.explorer.marks import PALETTE, anchors, colours
from conceptatlas.search.exact import nearest_neighbours
from conceptatlas.search.ranking import unit_rows

_BRANCHES, _TWIGS = 12, 3
_ENOUGH_COMMUNITIES, _MOST_COMMUNITIES = 12, 30
_HALO = [withStroke(linewidth=2.5, foreground="white")]


def draw_tree(findings: Findings, name: str) -> Figure:
    """Draw the largest communities of the first level, each with its largest children."""
    ks = findings.tree["k"].unique().to_pylist()[:2]
    children: dict[str, list[dict[str, Any]]] = defaultdict(list)
    tree = findings.tree.append_column("name", findings.names["name"])
    for row in tree.filter(pc.field("k").isin(ks)).to_pylist():
        children[row["parent"]].append(row)
    branches = children["0"][:_BRANCHES]
    heights = [max(2, min(_TWIGS, len(children[branch["community"]]))) + 0.5 for branch in branches]
    figure = Figure(figsize=(7.5, 0.9 + 0.19 * sum(heights)), layout="constrained")
    axes, middles = figure.subplots(), np.cumsum(heights) - np.divide(heights, 2)
    axes.plot([0, 0], middles[[0, -1]], color="0.5", linewidth=0.8)
    for number, (branch, middle) in enumerate(zip(branches, middles, strict=True)):
        line: dict[str, Any] = {"color": PALETTE[number % len(PALETTE)], "linewidth": 1}
        twigs = children[branch["community"]]
        places = middle + np.arange(len(twigs[:_TWIGS])) - (len(twigs[:_TWIGS]) - 1) / 2
        axes.plot([0, 0.45], [middle, middle], **line)
        axes.text(0.012, middle - 0.12, drawable(branch["name"], 48), va="bottom")
        parts = f" in {len(twigs)} communities" * (len(twigs) > 1)
        axes.text(
            0.012, middle + 0.2, f"{branch['size']:,} tokens{parts}", va="top", size=6, color="0.35"
        )
        for twig, place in zip(twigs, places, strict=False):
            axes.plot([0.45, 0.48], [middle, place], **line)
            axes.text(0.487, place, f"{drawable(twig['name'], 54)} ({twig['size']:,})", va="center")
    axes.set(xlim=(-0.01, 1), ylim=(sum(heights), 0))
    axes.set_axis_off()
    levels = " and ".join(f"k = {k}" for k in ks)
    entitle(figure, f"{drawable(name)}: the largest communities at {levels}")
    return figure


def draw_map(model: ClusteredEmbeddings, findings: Findings, kind: str, name: str) -> Figure:
    """Lay out the largest communities of "names" or "places", at the first level that has many."""
    figure = Figure(figsize=(7.5, 4.6), layout="constrained")
    (axes, key), by_k = figure.subplots(1, 2, width_ratios=(3, 2)), defaultdict(list)
    axes.set_axis_off()
    key.set_axis_off()
    for row in findings.selected(kind):
        by_k[row["k"]].append(row)
    if not by_k:
        _say(axes, f"{drawable(name)} has no community of {kind}, or that reference is off.")
        return figure
    k = max(by_k, key=lambda k: (min(len(by_k[k]), _ENOUGH_COMMUNITIES), k))
    paths = [row["community"] for row in sorted(by_k[k], key=lambda row: -row["size"])]
    paths = paths[:_MOST_COMMUNITIES]
    numbers = pc.index_in(paths, findings.tree["community"].combine_chunks()).to_pylist()
    members = [model.partitions.tokens_of(community) for community in numbers]
    ids = model.partitions.token_ids[np.concatenate(members)]
    sizes = model.partitions.sizes[numbers]
    vectors, owner = model.embeddings.vectors, np.repeat(np.arange(len(paths)), sizes)
    points = lay_out(vectors, ids, nearest_neighbours(unit_rows(vectors, ids), NEIGHBOURS))
    places = points[anchors(points, owner)]
    shades = np.array(PALETTE)[colours(places, sizes)]
    axes.scatter(*points.T, c=shades[owner], s=5, linewidths=0, alpha=0.8)
    axes.set_aspect("equal", "datalim")
    entitle(figure, f"{drawable(name)}: the largest communities of {kind} at k = {k}")
    for line, (community, place, shade) in enumerate(zip(numbers, places, shades, strict=True)):
        badge = {"boxstyle": "circle,pad=0.2", "facecolor": "white", "edgecolor": shade}
        for where, (x, y) in ((axes, place), (key, (0.03, line))):
            where.text(x, y, f"{line + 1:2}", size=5, ha="center", va="center", bbox=badge)
        title = f"{drawable(findings.names['name'][community].as_py(), 52)} ({sizes[line]:,})"
        key.text(0.08, line, title, size=6, va="center")
    key.set(xlim=(0, 1), ylim=(_MOST_COMMUNITIES, -1))
    return figure


def draw_number_order(model: ClusteredEmbeddings, order: pa.Table, name: str) -> Figure:
    figure = Figure(figsize=(7.5, 3.3), layout="constrained")
    entitle(figure, f"{drawable(name)}: the order of numbers")
    plane, scores = figure.subplots(1, 2)
    _draw_years(model, plane)
    is_range = ~pc.field("group").isin(["all", "community"])
    rows = order.filter(
        is_range & (pc.field("strictness") == 3) & (pc.field("reading") == "each_side")
    )
    if not len(rows):
        _say(scores, "No range has ten numbers.")
        return figure
    listed = rows.to_pylist()
    titles = [
        f"{row['group']}{'' if row['word_start'] else ', as pieces'} ({row['size']})"
        for row in listed
    ]
    scores.barh(titles, rows["order"].to_pylist(), color=PALETTE[0], height=0.6, label="the model")
    scores.plot(
        rows["shuffled"].to_pylist(), titles, "D", color=PALETTE[1], markersize=4, label="shuffled"
    )
    scores.set(xlim=(0, 1), xlabel="share of x among the six nearest\nof both x - 1 and x + 1")
    scores.invert_yaxis()
    scores.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False)
    return figure


def _draw_years(model: ClusteredEmbeddings, axes: Axes) -> None:
    forms: dict[bool, dict[float, int]] = defaultdict(dict)
    for row, text in enumerate(model.words.texts):
        if (numeral := read_numeral(text)) and numeral.kind == "year":
            forms[model.words.starts[row]].setdefault(numeral.value, row)
    years = dict(sorted(max(forms.values(), key=len, default={}).items()))
    if len(years) < 10:
        return _say(axes, "Fewer than ten years are tokens.")
    ids = model.partitions.token_ids[list(years.values())]
    points = principal_plane(model.embeddings.vectors, ids)
    x, y = points.T
    dots = axes.scatter(
        x, y, c=list(years), s=10, cmap="viridis", vmin=np.quantile(list(years), 0.03)
    )
    axes.figure.colorbar(dots, label="year", extend="min")
    axes.set(xticks=[], yticks=[], xlabel="first principal axis", ylabel="second principal axis")
    step = max(1, len(years) // 12)
    _label(axes, points[::step], [f"{year:.0f}" for year in years][::step])


def _label(axes: Axes, places: np.ndarray, titles: list[str]) -> None:
    """Write each title at its place, unless an earlier one is in the way."""
    axes.get_figure(root=True).draw_without_rendering()  # type: ignore[union-attr]
    taken: list[Any] = []
    for (x, y), title in zip(places, titles, strict=True):
        text = axes.text(x, y, title, size=6.5, ha="center", va="center", path_effects=_HALO)
        text.set_in_layout(False)
        if (box := text.get_window_extent()).count_overlaps(taken):
            text.remove()
        else:
            taken.append(box)


def _say(axes: Axes, text: str) -> None:
    axes.set_axis_off()
    axes.text(0.5, 0.5, text, ha="center", transform=axes.transAxes)
