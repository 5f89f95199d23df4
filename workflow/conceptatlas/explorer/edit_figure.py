"""An experiment's arms in one figure: both measures of bias, and the damage of each task."""

from typing import Any

from matplotlib.figure import Figure

from conceptatlas.datasets.benchmarks import DEMO_NOTICE
from conceptatlas.explorer.edit_data import ARMS, MEASURES
from conceptatlas.explorer.lettering import drawable, entitle

_MARKERS = {"square": "s", "circle": "o", "diamond": "D", "triangle-up": "^"}


def draw_edit(data: dict[str, Any], name: str) -> Figure:
    points = data["points"]
    panels = {
        title: [point.get(measure) for point in points] for measure, title in MEASURES.items()
    }
    for task in points[0]["damage"]:
        panels[f"change in {task}"] = [point["damage"].get(task) for point in points]
    figure = Figure(figsize=(2 + 2.4 * len(panels), 1.3 + 0.25 * len(points)), layout="constrained")
    all_axes = figure.subplots(1, len(panels), sharey=True)
    for axes, (title, estimates) in zip(all_axes, panels.items(), strict=True):
        for row, (point, estimate) in enumerate(zip(points, estimates, strict=True)):
            if estimate is None:
                middle: dict[str, Any] = {"ha": "center", "va": "center", "color": "0.4"}
                axes.text(0.5, row, "not measured", transform=axes.get_yaxis_transform(), **middle)
                continue
            (value, low, high), arm = estimate, ARMS[point["arm"]]
            axes.plot(value, row, _MARKERS[arm["shape"]], color=arm["colour"])
            if low is not None:
                axes.plot([low, high], [row, row], color=arm["colour"])
        axes.set_xlabel(title.replace(" (", "\n("))
    all_axes[0].set_yticks(range(len(points)), [point["title"] for point in points])
    all_axes[0].set_ylim(len(points) - 0.5, -0.5)
    notice = f"\n{DEMO_NOTICE}" * data["is_demo"]
    verdict = f"verdict on {data['edit']}: {data['verdict']}"
    entitle(figure, f"{drawable(name)}, {verdict} (95% intervals){notice}")
    return figure
