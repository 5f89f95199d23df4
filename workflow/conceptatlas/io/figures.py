"""Saving a matplotlib figure."""

from io import BytesIO
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from conceptatlas.io.files import written_whole


def save_figure(figure: Figure, *paths: Path) -> None:
    """Save in the format of each suffix, without a date, so that reruns give equal files."""
    for path in paths:
        # Journals refuse Type 3 fonts, which are the default.
        with written_whole(path) as stream, rc_context({"pdf.fonttype": 42}):
            metadata = {"CreationDate": None} if path.suffix == ".pdf" else None
            figure.savefig(stream, format=path.suffix[1:], dpi=200, metadata=metadata)


class NotebookFigure(Figure):
    """A figure that a notebook shows although pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        self.savefig(stream := BytesIO(), format="png", dpi=130)
        return stream.getvalue()
