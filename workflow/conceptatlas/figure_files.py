"""Saving a matplotlib figure."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from conceptatlas.files import written_whole


def save_figure(figure: Figure, path: Path) -> None:
    """Save in the format that the suffix names, without a date, so that reruns give equal files."""
    kind = path.suffix.removeprefix(".")
    # Journals refuse Type 3 fonts, which are the default.
    with written_whole(path) as stream, rc_context({"pdf.fonttype": 42}):
        metadata = {"CreationDate": None} if kind == "pdf" else None
        figure.savefig(stream, format=kind, dpi=200, metadata=metadata)
