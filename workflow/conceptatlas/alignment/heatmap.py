"""One k's alignment matrix as a picture."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from matplotlib import colormaps
from matplotlib.figure import Figure

from conceptatlas.alignment.measures import MEASURES
from conceptatlas.alignment.summary import matrix

# With more models, the cells shrink and hold only the score.
_DETAILS_UP_TO = 8


def draw_heatmap(
    scores: pa.Table, names: Sequence[str], k: int, measure: str = "alignment"
) -> Figure:
    alignment, shared, chance = (
        matrix(scores, names, k, column) for column in (measure, "shared_tokens", "chance")
    )
    detailed = len(names) <= _DETAILS_UP_TO
    side = max(2.5, min(len(names) * (1.25 if detailed else 0.45), 30))
    labels = 0.075 * max(map(len, names))
    figure = Figure(figsize=(side + labels + 1.3, side + 0.6 * labels + 0.7), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(
        alignment, vmin=0, vmax=1, cmap=colormaps["viridis"].with_extremes(bad="0.93")
    )
    figure.colorbar(image, label=MEASURES[measure], shrink=0.8)
    axes.set_title(f"{measure.title()} at k = {k}")
    ticks = range(len(names))
    axes.set_xticks(ticks, names, rotation=35, ha="right", rotation_mode="anchor", parse_math=False)
    axes.set_yticks(ticks, names, parse_math=False)
    axes.spines[:].set_visible(False)

    for cell, score in np.ndenumerate(alignment):
        if cell[0] == cell[1]:
            continue
        colour = "white" if score < 0.6 else "black"
        place = {"x": cell[1], "ha": "center", "va": "center", "color": colour}
        if not detailed:
            axes.text(y=cell[0], s="n/a" if np.isnan(score) else f"{score:.2f}", size=8, **place)
            continue
        headline = "too few" if np.isnan(score) else f"{score:.3f}"
        details = f"{shared[cell]:,.0f} shared"
        if measure == "alignment" and not np.isnan(score):
            details += f"\nchance {chance[cell]:.2g}"
        axes.text(y=cell[0] - 0.14, s=headline, size=13, **place)
        axes.text(y=cell[0] + 0.17, s=details, size=8, **place)
    return figure
