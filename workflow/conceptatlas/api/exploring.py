"""The explorer inside a notebook."""

import os
from pathlib import Path
from typing import Any

import traitlets
from anywidget import AnyWidget

from conceptatlas.api.lookup import whole_words
from conceptatlas.api.results import Results, open_results
from conceptatlas.core.errors import ConceptAtlasError

_STYLE_LINK = '<link rel="stylesheet" href="assets/style.css" />'


class Explorer(AnyWidget):
    """The explorer as a widget. Its files come through the kernel, so the server can be remote.

    Attributes:
        model: The name of the model in which tokens were last selected.
        token_ids: The ids of those tokens: a word, a community, a pasted list or a lasso.
    """

    _esm = Path(__file__).with_name("explorer_widget.js")
    model = traitlets.Unicode("").tag(sync=True)
    token_ids = traitlets.List(traitlets.Int()).tag(sync=True)
    height = traitlets.Int().tag(sync=True)

    def __init__(self, results: Results, height: int) -> None:
        super().__init__(height=height)
        self._results, self._folder = results, (results.path / "report").resolve()
        self.on_msg(self._answer)

    @property
    def selection(self) -> list[str]:
        """The selected tokens that are whole words, which `audit` and `edit` take as terms."""
        if not self.token_ids:
            return []
        return whole_words(self._results.embeddings(self.model).tokens.take(self.token_ids))

    def _answer(self, _: Any, request: dict[str, Any], buffers: Any) -> None:
        path, content = (self._folder / str(request["file"])).resolve(), []
        if path.is_relative_to(self._folder) and path.is_file():
            content = [self._page() if path.name == "index.html" else path.read_bytes()]
        self.send({"file": request["file"]}, content)

    def _page(self) -> bytes:
        page, style = (
            (self._folder / name).read_text("utf-8") for name in ("index.html", "assets/style.css")
        )
        return page.replace(_STYLE_LINK, f"<style>{style}</style>").encode()


def explore(
    results: Results | str | os.PathLike[str] = "results", *, height: int = 720
) -> Explorer:
    """Show the explorer in a notebook. What you select there is the result's ``selection``.

    Args:
        results: Opened results, or their folder.
        height: In pixels.

    Raises:
        ConceptAtlasError: The results have no report.
    """
    results = results if isinstance(results, Results) else open_results(results)
    if not (results.path / "report/data/files").is_dir():
        raise ConceptAtlasError(
            f"{results.path} has no report for a notebook. Make it with 'conceptatlas run report'."
        )
    return Explorer(results, height)
