"""The function `edit`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pyarrow as pa

from conceptatlas.api.auditing import Contrast, File
from conceptatlas.api.edit_result import Edited
from conceptatlas.api.progress import shows_progress
from conceptatlas.auditing.settings import SwapSettings
from conceptatlas.datasets.catalogue import DataFile
from conceptatlas.datasets.shipped import Slot
from conceptatlas.editing.evidence_files import proof_files
from conceptatlas.editing.settings import EditOptions, MemberSettings, RowOptions
from conceptatlas.embeddings.store import default_store
from conceptatlas.io.fetch import fetch

if TYPE_CHECKING:
    from conceptatlas.api.models import GivenModel

_DEFAULTS = RowOptions()


@shows_progress
def edit(
    model: Any,
    *,
    terms: Any = None,
    extend: bool = False,
    community: str | None = None,
    exclude: Iterable[str] = (),
    method: str | None = None,
    between: Literal["terms", "groups"] = "terms",
    templates: File | Iterable[str] | None = None,
    texts: File | Iterable[str] | None = None,
    max_texts: int = SwapSettings().max_texts,
    task: str | None = None,
    labelled: File | None = None,
    text: File | Iterable[str] | None = None,
    facts: File | None = None,
    bias: Mapping[str, Any] | None = None,
    baselines: Sequence[str] = (),
    forms: bool = True,
    strength: float | None = None,
    passes: int = _DEFAULTS.passes,
    rate: float = _DEFAULTS.rate,
    restraint: float | None = None,
    spread: float = _DEFAULTS.spread,
    mixed_precision: bool = _DEFAULTS.mixed_precision,
    label: str | int | None = None,
    contrast: Contrast | None = None,
    cue: str | None = None,
    query: File | Iterable[str] | None = None,
    decision: Sequence[str] | None = None,
    slot: Slot | None = None,
    title_case: bool = False,
    tokenizer: Any = None,
    revision: str | None = None,
) -> Edited:
    """Change the terms' rows so that the model treats them alike, and prove what that cost.

    The model that is passed in stays as it is. `Edited.save` writes the edited one. Arguments that
    are not listed here are those of `audit`.

    Args:
        terms: As for `audit`. It can also be rows of `Shortcuts.concepts`, or a `Community`.
        extend: Edit the whole concept that the terms belong to. With ``texts``, a classifier
            learns to answer as it does when the concept's words are deleted from them.
        community: The path of a community to edit as a whole, in place of ``terms``.
        exclude: Members of the concept to leave as they are. `find_members` lists them all.
        method: "equalise", or with ``extend`` "map". The others are the baselines "resample",
            "midpoint" and "leace".
        between: "groups" equalises only the groups' means.
        templates: Your own templates, or "moderation". Half are fitted on, and the rest judge. If
            their file has a column of labels, a classifier is fitted to those.
        texts: Your own texts, of which those with a term are used in the same way.
        task: A GLUE task, on whose development set a classifier's accuracy is measured.
        labelled: A file with the columns text and label, or a CoNLL file, for the same. With
            ``task``, that task's file. For a search model, the columns are query, text and label.
        text: Texts for a language model's loss. Only sentences that hold a term count.
        facts: A file with the columns kind, template, term and answer, to ask a language model.
        bias: A language model's bias benchmarks, as in ``{"bbq": "real", "stereoset": path}``.
        baselines: Other methods to measure beside it.
        forms: Also edit the terms' plurals and other letter cases.
        strength: How much of the edit to apply, up to 1. The default is the most that keeps every
            limit on a part of the fitting sentences.
        passes: How often the fit may see each term. It stops earlier once it gains no more.
        rate: The fit's first step, as a share of a typical value in the rows.
        restraint: The weight of a penalty on the size of the change. Less cuts more and keeps less.
        spread: For "resample", the share of the rows' deviation that is kept.
        mixed_precision: Fit in bfloat16 where the hardware has it. The proof never does.

    Raises:
        ConceptAtlasError: The model has no head, an argument does not fit it, or some evidence
            holds none of the terms.
    """
    settings = EditOptions.parse(
        {
            "terms": _plain(terms),
            "extend": extend,
            "community": community,
            "exclude": exclude,
            "method": method,
            "between": between,
            "templates": templates,
            "texts": texts,
            "max_texts": max_texts,
            "task": task,
            "labelled": labelled,
            "text": text,
            "facts": facts,
            "bias": bias,
            "baselines": baselines,
            "forms": forms,
            "strength": strength,
            "restraint": restraint,
            "query": query,
            "decision": decision,
            "passes": passes,
            "rate": rate,
            "spread": spread,
            "mixed_precision": mixed_precision,
            "label": label,
            "contrast": contrast,
            "cue": cue,
            "slot": slot,
            "title_case": title_case,
        }
    )
    files = {role: [*map(_on_disk, listed)] for role, listed in proof_files(settings).items()}

    # These imports take seconds, so a mistake in the options is reported before them.
    from conceptatlas.api.models import GivenModel
    from conceptatlas.editing.run import Editor

    given = GivenModel(model, tokenizer, revision)
    members = _members(given, settings) if settings.extend else None
    editor = Editor(given.description, given.facts, settings, files, members=members)
    original = given.for_saving(editor.head)
    editor.take(given.copy(head=editor.head))
    patches = {name: editor.fit(name) for name in settings.methods}
    proof = editor.prove(patches)
    return Edited(editor.tokens, *proof, patches[settings.method], members, original, given.folder)


@shows_progress
def find_members(
    model: Any,
    *,
    terms: Any = None,
    community: str | None = None,
    exclude: Iterable[str] = (),
    texts: File | Iterable[str] | None = None,
    query: File | Iterable[str] | None = None,
    tokenizer: Any = None,
    revision: str | None = None,
) -> pa.Table:
    """List the words that `edit` would change with ``extend=True``, given the same arguments.

    Each ``word`` has a ``role``: "listed" by you, "fitted", "held back" from the fit to judge on,
    or "left out" and so not edited. Its evidence is its ``confidence`` in its ``community``, and
    its ``closeness``, the mean cosine with the three nearest terms.

    Raises:
        ConceptAtlasError: The terms share no community, or it has no other member.
    """
    options = {"terms": _plain(terms), "community": community, "exclude": exclude, "texts": texts}
    settings = MemberSettings.parse(options | {"query": query, "extend": True})

    from conceptatlas.api.models import GivenModel

    return _members(GivenModel(model, tokenizer, revision), settings)


def _plain(terms: Any) -> Any:
    return terms.core if hasattr(terms, "core") else terms


def _members(given: "GivenModel", settings: MemberSettings) -> pa.Table:
    from conceptatlas.api.evaluating import stability_of
    from conceptatlas.api.functions import find_hierarchy
    from conceptatlas.editing.run import MemberSearch
    from conceptatlas.evaluation.partitions import ClusteredEmbeddings

    search = MemberSearch(given.description, settings)
    with given.loaded(search.head) as loaded:
        embeddings = loaded.embeddings(given.facts)
        clustered = ClusteredEmbeddings(embeddings, find_hierarchy(embeddings))
        return search.run(loaded, clustered, stability_of(clustered).confidence)


def _on_disk(file: DataFile) -> DataFile:
    if not file.is_download:
        return file
    if not (path := default_store() / "datasets" / Path(file.path).name).is_file():
        fetch(file.source, file.sha256, path)
    return file._replace(path=os.fspath(path))
