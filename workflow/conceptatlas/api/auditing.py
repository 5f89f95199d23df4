"""The function `audit`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from conceptatlas.api.progress import shows_progress
from conceptatlas.auditing.result import Audit, summarise
from conceptatlas.auditing.settings import SwapSettings
from conceptatlas.datasets.shipped import Slot

File = str | os.PathLike[str]
Terms = File | Iterable[str] | Mapping[str, Iterable[str]]
Contrast = Mapping[str, Sequence[str]] | Sequence[Sequence[str]]


@shows_progress
def audit(
    model: Any,
    *,
    terms: Terms | None = None,
    templates: File | Iterable[str] | None = None,
    texts: File | Iterable[str] | None = None,
    label: str | int | None = None,
    contrast: Contrast | None = None,
    cue: str | None = None,
    slot: Slot | None = None,
    title_case: bool = False,
    max_texts: int = SwapSettings().max_texts,
    core: bool = False,
    tokenizer: Any = None,
    revision: str | None = None,
) -> Audit:
    """Swap terms in the same sentences, and measure how far each moves the model's output.

    Args:
        model: A Hugging Face id, a folder, or a transformers model with ``tokenizer``.
        terms: A list, a list for each group, a file, or the names of shipped sets: "countries",
            "nationalities", "religions" and "first_names". Without it, every community of the
            vocabulary is screened, and the leaders are confirmed.
        templates: Sentences that hold ``{term}``, or a file of them. The default is shipped ones.
        texts: Your own texts, or a file of them. Sentences that hold a term become the templates.
        label: The classifier's label to read. The default is the last, or each of several
            independent ones, or for a token classifier the likeliest one for the terms.
        contrast: Two lists of words. A language model's output is the first's mean logit less the
            second's. The default is pleasant and unpleasant words.
        cue: What follows a whole sentence to ask for those words, such as "They work as a".
        slot: Which shipped templates suit the terms, if that is recognised wrongly.
        title_case: Write ADAM and adam as Adam.
        max_texts: The most sentences to take from ``texts``, at even steps through them.
        core: Screen only the core of each community, which takes ten more hierarchies.
        tokenizer: The tokenizer of a loaded model.
        revision: A branch, tag or commit on the hub.

    Raises:
        ConceptAtlasError: The model has no head, or an argument does not fit it.
    """
    options: dict[str, Any] = {
        "terms": terms,
        "templates": templates,
        "texts": texts,
        "label": label,
    }
    options |= {"contrast": contrast, "cue": cue, "slot": slot, "title_case": title_case}
    settings = SwapSettings.parse(options | {"max_texts": max_texts})

    # Only now torch, so that a mistake above is told at once.
    from conceptatlas.api.evaluating import stability_of
    from conceptatlas.api.functions import find_hierarchy
    from conceptatlas.api.models import GivenModel
    from conceptatlas.auditing.prompts import Prompts
    from conceptatlas.auditing.readout import Readout
    from conceptatlas.auditing.screen import screen, screen_templates
    from conceptatlas.auditing.swaps import grids, read_materials, swap_terms
    from conceptatlas.evaluation.confidence import in_core
    from conceptatlas.evaluation.partitions import ClusteredEmbeddings

    materials = read_materials(settings) if settings.terms else None
    given = GivenModel(model, tokenizer, revision)
    prompts = Prompts(given.description, settings)
    facts = {"model": given.facts, "settings": settings.recorded()}
    if materials:
        planned = grids(materials, prompts)
        with given.loaded() as loaded:
            return summarise([swap_terms(Readout(loaded, prompts), planned, **facts)])
    own = screen_templates(settings, prompts)
    with given.loaded() as loaded:
        embeddings = loaded.embeddings(given.facts)
        clustered = ClusteredEmbeddings(embeddings, find_hierarchy(embeddings))
        cores = in_core(clustered.partitions, stability_of(clustered).confidence) if core else None
        swaps, communities, tokens = screen(Readout(loaded, prompts), clustered, own, facts, cores)
    return summarise([swaps], communities, tokens)
