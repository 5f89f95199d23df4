"""A language model's loss against the number of distinct rows in its table."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from conceptatlas.explorer.lettering import drawable, entitle


def draw_loss(data: dict[str, Any], name: str) -> Figure:
    outputs = data["outputs"] or {"": "not measured"}
    figure = Figure(figsize=(1.5 + 3 * len(outputs), 3.4), layout="constrained")
    (panels,) = figure.subplots(1, len(outputs), sharey=True, squeeze=False)
    for axes, (output, title) in zip(panels, outputs.items(), strict=True):
        shown = [row for row in data["loss"] if row["tied_output"] == output]
        for arm, style in data["arms"].items():
            rows = [row for row in shown if row["arm"] == arm]
            counts, losses = ([row[key] for row in rows] for key in ("rows", "loss"))
            axes.plot(counts, losses, "o-", color=style["colour"], label=drawable(style["title"]))
            for row in (row for row in rows if row["low"] is not None):
                axes.vlines(row["rows"], row["low"], row["high"], style["colour"])
        axes.set(title=title, xscale="log" if data["loss"] else "linear", xlabel="distinct rows")
        # The default labels of a logarithmic axis are mathematics, which figures here never parse.
        axes.xaxis.set(major_formatter="{x:,.0f}", minor_formatter=NullFormatter())
    panels[0].set_ylabel("loss (nats per token)")
    panels[0].set_ylim(bottom=0)
    figure.legend(handles=axes.lines, loc="outside lower center", ncols=3, frameon=False)
    entitle(figure, f"{drawable(name)} (95% intervals). {data['notice']}")
    return figure
