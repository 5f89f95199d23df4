"""What each edit method cut against what it cost, and the terms' effects before and after."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, ScalarFormatter

from conceptatlas.explorer.lettering import drawable, entitle
from conceptatlas.explorer.marks import PALETTE

_TERMS_AT_EACH_END = 12


def draw_cut_and_cost(data: dict[str, Any], name: str) -> Figure:
    figure = Figure(figsize=(6.5, 3.8), layout="constrained")
    axes = figure.subplots()
    axes.axvspan(-0.1, 1, color="0.93", label="within every limit")
    for colour, point in zip(PALETTE * 4, data["points"], strict=False):
        cost, cut = point["cost"], point["cut"]
        if cost is None:
            axes.axhline(cut, color=colour, linestyle=":", label=point["title"])
            continue
        axes.plot(cost, cut, "o", color=colour, label=f"{point['title']}: {point['outcome']}")
        if point["low"] is not None:
            axes.vlines(cost, point["low"], point["high"], colour)
    if curve := data["curve"]:
        costs, cuts = ([point[key] for point in curve] for key in ("cost", "cut"))
        axes.plot(costs, cuts, ".-", color="0.5", label="each strength, on fitting sentences")
    axes.set_xscale("symlog", linthresh=1)
    axes.set(xlim=(-0.1, None), ylabel=f"cut in the {data['goal']}")
    axes.set_xlabel("cost: the worst loss, as a multiple of its limit")
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside right center", frameon=False)
    entitle(figure, f"{drawable(name)}: cut against cost (95% intervals)")
    return figure


def draw_effects(data: dict[str, Any], name: str) -> Figure:
    terms, end = data["terms"], _TERMS_AT_EACH_END
    terms = terms if len(terms) <= 2 * end else [*terms[:end], *terms[-end:]]
    figure = Figure(figsize=(5.5, 1.2 + 0.17 * len(terms)), layout="constrained")
    axes, places = figure.subplots(), range(len(terms))
    before, after = ([row[key] for row in terms] for key in ("before", "after"))
    axes.axvline(0, color="0.6", linewidth=0.6)
    axes.hlines(places, before, after, "0.8")
    axes.plot(before, places, "s", color="#888888", markersize=4, label="before")
    axes.plot(after, places, "o", color=PALETTE[0], markersize=4, label="after")
    axes.set_yticks(places, [drawable(row["term"], 32) for row in terms])
    axes.set(ylim=(len(terms) - 0.5, -0.5), xlabel=f"effect ({data['unit']})")
    figure.legend(loc="outside right center", frameon=False)
    entitle(figure, f"{drawable(name)}: the lowest and highest terms")
    return figure
