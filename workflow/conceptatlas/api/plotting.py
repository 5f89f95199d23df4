"""The function `plot`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
from matplotlib.figure import Figure

from conceptatlas.alignment.overlap import Alignment
from conceptatlas.api.audit_result import Audit
from conceptatlas.api.edit_result import Edited
from conceptatlas.api.lookup import Community
from conceptatlas.communities.tree import Hierarchy
from conceptatlas.comparing.result import Comparison
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.core.row_blocks import row_blocks
from conceptatlas.embeddings.sources import default_name
from conceptatlas.embeddings.table import Embeddings
from conceptatlas.evaluation.result import Evaluation
from conceptatlas.explorer import summary_figures
from conceptatlas.explorer.lettering import figure_style
from conceptatlas.explorer.run import audit_entry, model_entry, proof_entry
from conceptatlas.health.result import Health
from conceptatlas.io.figures import NotebookFigure
from conceptatlas.io.tables import provenance


def plot(result: Any, kind: str | None = None) -> Figure:
    """Draw a result, and return the matplotlib figure. A notebook shows it.

    Args:
        result: What any function here returned.
        kind: Which of its figures, where it has several. An `Evaluation` has "tree", "names",
            "places", "number_order" and "cores", an `Audit` "terms" and "concepts", and an
            `Edited` "effects" and "cut_and_cost". The default is the first.

    Raises:
        ConceptAtlasError: The result has no such figure.
    """
    figures = _figures(result)
    if kind is not None and kind not in figures:
        raise ConceptAtlasError(f"There is no figure '{kind}'. Choose one of {[*figures]}.")
    with figure_style():
        figure = figures[kind or next(iter(figures))]()
        figure.draw_without_rendering()  # ticks are made here, and must take the style too
    figure.__class__ = NotebookFigure
    return figure


def _figures(result: Any) -> dict[str, Callable[[], Figure]]:
    match result:
        case Embeddings():
            blocks = row_blocks(result.vectors, result.kept_ids)
            lengths = np.concatenate([np.linalg.norm(rows, axis=1) for _, rows in blocks])
            return {"lengths": lambda: summary_figures.draw_lengths(lengths)}
        case Hierarchy():
            return {"sizes": lambda: summary_figures.draw_sizes(result.tree)}
        case Evaluation():
            figures = model_entry(_name(result.precision), result).figures
            return figures | {"cores": lambda: summary_figures.draw_cores(result.seed_agreement)}
        case Community():
            return {"members": lambda: summary_figures.draw_members(result.name, result.members)}
        case Alignment():
            return {"scores": lambda: summary_figures.draw_alignment(result.scores)}
        case Health():
            return {"problems": lambda: summary_figures.draw_problems(result.tokens)}
        case Comparison():
            return {"moved": lambda: summary_figures.draw_movement(result.tokens)}
        case Audit():
            name = _name(result.summary)
            return audit_entry(name, name, result).figures
        case Edited():
            name = _name(result.scores)
            return proof_entry(
                name, name, result.tokens, result.scores, result.terms, result.groups
            ).figures
        case pa.Table() if {"category", "model", "score", "low", "high"} <= {*result.column_names}:
            return {"ranking": lambda: summary_figures.draw_ranking(result)}
        case pa.Table() if {"text", "similarity"} <= {*result.column_names}:
            return {"neighbours": lambda: summary_figures.draw_neighbours(result)}
    raise ConceptAtlasError(
        f"This {type(result).__name__} has no figure. Pass a result of conceptatlas."
    )


def _name(table: pa.Table) -> str:
    return default_name(provenance(table)["model"]["source"])
