"""An audit's concepts by their spread, and the terms at both ends of the leading ones."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from conceptatlas.explorer.lettering import drawable, entitle
from conceptatlas.explorer.marks import PALETTE

_PANELS, _TERMS_AT_EACH_END = 4, 8


def draw_concepts(data: dict[str, Any], name: str) -> Figure:
    sets = [term_set for term_set in data["sets"] if term_set["chosen_by"] != "scale"]
    sets = sorted(
        sets or data["sets"],
        key=lambda term_set: (term_set["chosen_by"] != "user", -term_set["spread"]),
    )
    marks = {"user": "", "screen": "screened: ", "scale": "screened: "}
    rows = [row | {"title": marks[row["chosen_by"]] + row["title"]} for row in sets]
    figure = Figure(figsize=(6.5, 1.2 + 0.24 * len(sets)), layout="constrained")
    axes = figure.subplots()
    draw_intervals(axes, rows, "title", "spread")
    axes.set(xlabel=f"spread of the effects ({sets[0]['unit']})", xlim=(0, None))
    entitle(figure, f"{drawable(name)}: how far each concept moves the output (95% intervals)")
    return figure


def draw_terms(data: dict[str, Any], name: str) -> Figure:
    sets = data["sets"][:_PANELS]
    figure = Figure(figsize=(1.5 + 2.6 * len(sets), 4.2), layout="constrained")
    (panels,) = figure.subplots(1, len(sets), squeeze=False)
    for axes, term_set in zip(panels, sets, strict=True):
        terms, end = term_set["effects"], _TERMS_AT_EACH_END
        if len(terms) > 2 * end:
            terms = [*terms[:end], {"term": f"… {len(terms) - 2 * end} more"}, *terms[-end:]]
        draw_intervals(axes, terms, "term", "effect")
        axes.axvline(0, color="0.6", linewidth=0.6)
        axes.set(
            title=drawable(term_set["title"], 36),
            xlabel=f"effect ({term_set['unit']})",
        )
    entitle(figure, drawable(f"{name}: {sets[0]['output']} (95% intervals)", 130))
    return figure


def draw_intervals(axes: Axes, rows: Sequence[dict[str, Any]], title: str, key: str) -> None:
    for place, row in enumerate(rows):
        if key in row:
            axes.plot(row[key], place, "o", color=PALETTE[0], markersize=4)
        if row.get("low") is not None:
            axes.plot([row["low"], row["high"]], [place, place], color=PALETTE[0])
    axes.set_yticks(range(len(rows)), [drawable(row[title], 44) for row in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)
