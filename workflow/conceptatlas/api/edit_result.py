"""An edited model with its evidence, and saving it."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from conceptatlas.editing.outcomes import PASSING, outcome_of
from conceptatlas.editing.proof_text import verdict_page
from conceptatlas.editing.verdict import verdict
from conceptatlas.embeddings.saved_models import refuse_to_overwrite
from conceptatlas.explorer.edit_page import write_edit_page
from conceptatlas.io.tables import provenance

if TYPE_CHECKING:
    from conceptatlas.lm.model import Model


@dataclass(frozen=True, repr=False, eq=False)
class Edited:
    """An edit, and what it gained and cost.

    Attributes:
        tokens: The rows that changed, and the other words that each one ``touches``.
        scores: A row per method, arm and measure: ``before``, ``value``, and the ``change`` with
            its interval. What must be kept also has a ``limit``, and whether it ``passes``.
        terms: Each term's effect ``before`` and ``after``.
        groups: With labelled sentences, each group's false positives, recall and three AUCs.
        texts: The labelled sentences that ``became`` wrong or right.
        patches: The new rows of the edit and its controls.
        members: With ``extend``, the table that `find_members` gives.
    """

    tokens: pa.Table
    scores: pa.Table
    terms: pa.Table
    groups: pa.Table
    texts: pa.Table
    patches: pa.Table
    members: pa.Table | None
    _original: Callable[[], "Model"]
    _source: Path | None

    @property
    def verdict(self) -> str:
        """A few sentences: what improved, what it cost, and whether to ship it."""
        return verdict(self.scores)

    @property
    def outcome(self) -> str:
        """The verdict's last words, such as "better than the controls" or "too costly"."""
        return outcome_of(self.scores)

    @property
    def passed(self) -> bool:
        """Whether the proof says to ship it."""
        return self.outcome in PASSING

    @property
    def curve(self) -> pa.Table:
        """Each ``strength`` tried, with its ``cut``, its ``cost`` and whether it ``passes``."""
        return pa.Table.from_pylist(provenance(self.scores)["curve"])

    def report(self, file: str | os.PathLike[str]) -> Path:
        """Write one HTML page that needs no other file, and return its path.

        It quotes the labelled texts that became wrong or right.
        """
        path = Path(file).expanduser().resolve()
        write_edit_page(self.tokens, self.scores, self.terms, self.groups, self.texts, path=path)
        return path

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the model, its tokenizer and a model card, for plain ``from_pretrained``.

        An earlier edit in the folder is replaced, and files that you have added beside it stay.

        Raises:
            ConceptAtlasError: A file of yours would be lost, or the source model has changed.
        """
        from conceptatlas.editing.saving import save_edit

        target = Path(folder).expanduser().resolve()
        refuse_to_overwrite(target, self._source)
        save_edit(self._original(), self.tokens, self.scores, self.patches, target=target)
        return target

    def __repr__(self) -> str:
        return verdict_page(self.scores)
