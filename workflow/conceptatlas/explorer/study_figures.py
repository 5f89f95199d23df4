"""A layer study's curves: the concepts that align with each tag set, and the input communities."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from conceptatlas.explorer.lettering import drawable
from conceptatlas.explorer.marks import PALETTE

Record = dict[str, Any]

_PANELS_ACROSS = 4


def draw_tags(data: Record, name: str) -> Figure:
    down = -(-len(data["tagsets"]) // _PANELS_ACROSS)
    figure = Figure(figsize=(7.5, 0.9 + 1.4 * down), layout="constrained")
    for panel, (tagset, title) in enumerate(data["tagsets"].items(), start=1):
        axes = figure.add_subplot(down, _PANELS_ACROSS, panel, title=title)
        rows = [row for row in data["alignment"] if row["tagset"] == tagset]
        for key, label, style in (
            ("aligned", "all concepts", {"color": PALETTE[5], "marker": "."}),
            ("varied_aligned", "those of five words or more", {"color": PALETTE[0], "marker": "."}),
            ("shuffled", "shuffled", {"color": "0.5", "linestyle": "--"}),
        ):
            axes.plot(data["layers"], [row[key] for row in rows], label=label, **style)  # type: ignore[arg-type]
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    figure.legend(handles=axes.lines, loc="outside upper right", ncols=3, frameon=False)
    figure.supylabel("aligned concepts")
    figure.supxlabel(f"layer of {drawable(name)}. {data['notice']}")
    return figure


def draw_communities(data: Record, name: str) -> Figure:
    figure = Figure(figsize=(6, 3.2), layout="constrained")
    axes = figure.subplots()
    rows = [row for row in data["levels"] if row["edit"] is None]
    for turn, k in enumerate(dict.fromkeys(row["k"] for row in rows)):
        level = [row for row in rows if row["k"] == k]
        label, colour = f"k = {k} ({level[0]['communities']:,})", PALETTE[turn % len(PALETTE)]
        axes.plot(
            data["layers"], [row["mean_together"] for row in level], ".-", color=colour, label=label
        )
    if rows:
        axes.plot(
            data["layers"], [row["chance"] for row in level], "--", color="0.5", label="chance"
        )
        figure.legend(loc="outside right upper", frameon=False, title="input communities")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlabel(f"layer of {drawable(name)}\n{data['notice']}".strip())
    axes.set_ylabel("pairs of members that share a concept")
    return figure


STUDY_FIGURES = {"tags_by_layer": draw_tags, "communities_by_layer": draw_communities}
