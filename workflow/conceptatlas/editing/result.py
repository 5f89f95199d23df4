"""An edited model with its evidence, and saving it."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from conceptatlas.editing.proof_text import outcome_of, verdict_page, verdict_sentence
from conceptatlas.embeddings.saved_models import refuse_to_overwrite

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
        patches: The new rows of the edit and its controls.
    """

    tokens: pa.Table
    scores: pa.Table
    terms: pa.Table
    patches: pa.Table
    _original: Callable[[], "Model"]
    _source: Path | None

    @property
    def verdict(self) -> str:
        """One sentence: what fell, by how much, how sure that is, and at what cost."""
        return verdict_sentence(self.scores)

    @property
    def outcome(self) -> str:
        """The verdict's last words, such as "better than the controls" or "too costly"."""
        return outcome_of(self.scores)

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
