"""The function `find_shortcuts`, and what it returns."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from conceptatlas.api.auditing import File
from conceptatlas.api.progress import shows_progress
from conceptatlas.auditing.shortcuts.result import ShortcutTables
from conceptatlas.auditing.shortcuts.settings import ShortcutOptions


class Shortcuts(ShortcutTables):
    """The concepts that a classifier leans on. Each table is the file of the same name.

    Attributes:
        concepts: A row per concept that was tested, strongest first. It has the ``words`` that
            are in your ``texts``, the ``label`` that they push towards, and their ``effect`` on
            its probability, from ``low`` to ``high``. Rely only on those that are ``confirmed``.
        examples: For each concept's ``rank``, the texts that changed most without its words.
    """

    def report(self, file: str | os.PathLike[str]) -> Path:
        """Write one HTML page that needs no other file, and return its path.

        It quotes some of your texts.
        """
        from conceptatlas.explorer.shortcut_page import write_shortcut_page

        path = Path(file).expanduser().resolve()
        write_shortcut_page(self, path)
        return path


@shows_progress
def find_shortcuts(
    model: Any,
    texts: File | Iterable[str],
    *,
    label: str | int | None = None,
    tokenizer: Any = None,
    revision: str | None = None,
) -> Shortcuts:
    """List the concepts that a classifier leans on in your own texts.

    One half of the texts ranks the model's communities. The leaders' words are then deleted from
    texts of the other half, to see whether the prediction moves.

    Args:
        model: A Hugging Face id, a folder, or a transformers model with ``tokenizer``.
        texts: At least 100 texts, or a file of them. If the file has a column of labels, the
            result also says how often the model is right where a concept misleads it.
        label: Look only at this one of the classifier's labels.
        tokenizer: The tokenizer of a loaded model.
        revision: A branch, tag or commit on the hub.

    Raises:
        ConceptAtlasError: The model is no classifier, or the texts are too few or cannot be read.
    """
    settings = ShortcutOptions.parse({"texts": texts, "label": label})

    # These imports take seconds, so a mistake in the options is reported before them.
    from conceptatlas.api.functions import find_hierarchy
    from conceptatlas.api.models import GivenModel
    from conceptatlas.auditing.shortcuts.run import ShortcutSearch
    from conceptatlas.evaluation.partitions import ClusteredEmbeddings

    given = GivenModel(model, tokenizer, revision)
    search = ShortcutSearch(given.description, settings)
    with given.loaded() as loaded:
        embeddings = loaded.embeddings(given.facts)
        clustered = ClusteredEmbeddings(embeddings, find_hierarchy(embeddings))
        return Shortcuts(**vars(search.run(loaded, given.facts, clustered)))
