"""The function `edit`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from conceptatlas.api.auditing import Contrast, File, Terms
from conceptatlas.api.progress import shows_progress
from conceptatlas.datasets.catalogue import DataFile
from conceptatlas.datasets.shipped import Slot
from conceptatlas.debias.edit_settings import EditOptions
from conceptatlas.debias.edited import Edited
from conceptatlas.editing.patches import Patches
from conceptatlas.editing.settings import RowOptions
from conceptatlas.embeddings.downloads import default_store
from conceptatlas.io.fetch import fetch
from conceptatlas.tasks.edit_files import proof_files

_DEFAULTS = RowOptions()


@shows_progress
def edit(
    model: Any,
    *,
    terms: Terms,
    method: str = "equalise",
    between: Literal["terms", "groups"] = "terms",
    templates: File | Iterable[str] | None = None,
    texts: File | Iterable[str] | None = None,
    task: str | None = None,
    labelled: File | None = None,
    text: File | Iterable[str] | None = None,
    facts: File | None = None,
    bias: Mapping[str, Any] | None = None,
    baselines: Sequence[str] = (),
    passes: int = _DEFAULTS.passes,
    rate: float = _DEFAULTS.rate,
    mixed_precision: bool = _DEFAULTS.mixed_precision,
    label: str | int | None = None,
    contrast: Contrast | None = None,
    cue: str | None = None,
    slot: Slot | None = None,
    title_case: bool = False,
    tokenizer: Any = None,
    revision: str | None = None,
) -> Edited:
    """Change the terms' rows so that they move the output alike, and prove what that cost.

    The model that is passed in stays as it is. `Edited.save` writes the edited one. Arguments that
    are not listed here are those of `audit`.

    Args:
        method: "equalise", or one of the baselines "resample", "midpoint" and "leace".
        between: "groups" equalises only the groups' means.
        templates: Your own templates. Half are fitted on, and the rest judge.
        texts: Your own texts, whose sentences with a term are split in the same way.
        task: A GLUE task, on whose development set a classifier's accuracy is measured.
        labelled: A file with the columns text and label, or a CoNLL file, for the same. With
            ``task``, that task's file.
        text: Texts for a language model's loss. Only sentences that hold a term count.
        facts: A file with the columns kind, template, term and answer, to ask a language model.
        bias: A language model's bias benchmarks, as in ``{"bbq": "real", "stereoset": path}``.
        baselines: Other methods to measure beside it.
        passes: How often the fit sees each term.
        rate: The fit's first step, as a share of a typical value in the rows.
        mixed_precision: Fit in bfloat16 where the hardware has it. The proof never does.

    Raises:
        ConceptAtlasError: The model has no head, an argument does not fit it, or some evidence
            holds none of the terms.
    """
    options = {key: value for key, value in locals().items() if key in EditOptions.model_fields}
    settings = EditOptions.parse(options)
    files = {role: [*map(_on_disk, own)] for role, own in proof_files(settings).items()}

    # Only now torch, so that a mistake above is told at once.
    from conceptatlas.api.models import GivenModel
    from conceptatlas.debias.proof import prove
    from conceptatlas.debias.term_edit import TermEdit
    from conceptatlas.tasks.edit_evidence import read_evidence

    given = GivenModel(model, tokenizer, revision)
    planned = TermEdit(given.description, settings)
    evidence = read_evidence(settings, files, planned)
    original = given.for_saving()
    planned.prepare(copy := given.copy())
    patches = {own: Patches(planned.patches(copy, own, given.facts)) for own in settings.methods}
    proof = prove(planned, copy, patches, settings, evidence, {"model": given.facts})
    chosen = patches[settings.method].table
    return Edited(planned.tokens, *proof, chosen, original, given.folder)


def _on_disk(file: DataFile) -> DataFile:
    if not file.is_download:
        return file
    if not (path := default_store() / "datasets" / Path(file.path).name).is_file():
        fetch(file.source, file.sha256, path)
    return file._replace(path=os.fspath(path))
