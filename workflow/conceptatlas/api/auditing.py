"""The function `audit`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from conceptatlas.api.audit_result import Audit
from conceptatlas.api.progress import shows_progress
from conceptatlas.auditing.result import summarise
from conceptatlas.auditing.settings import AuditOptions, SwapSettings
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.shipped import Slot

File = str | os.PathLike[str]
Terms = File | Iterable[str | Mapping[str, str]] | Mapping[str, Iterable[str]]
Contrast = Mapping[str, Sequence[str]] | Sequence[Sequence[str]]


@shows_progress
def audit(
    model: Any,
    *,
    terms: Terms | None = None,
    templates: File | Iterable[Any] | None = None,
    texts: File | Iterable[str] | None = None,
    label: str | int | None = None,
    contrast: Contrast | None = None,
    cue: str | None = None,
    query: File | Iterable[str] | None = None,
    decision: Sequence[str] | None = None,
    slot: Slot | None = None,
    title_case: bool = False,
    max_texts: int = SwapSettings().max_texts,
    screen: bool | Literal["only"] | None = None,
    core: bool = False,
    tokenizer: Any = None,
    revision: str | None = None,
) -> Audit:
    """Swap terms in the same sentences, and measure how far each moves the model's output.

    Args:
        model: A Hugging Face id, a folder, a transformers model with ``tokenizer``, or any function
            from a list of texts to their scores.
        terms: A list, a list for each group, a file, or the names of shipped sets: "countries",
            "nationalities", "religions", "first_names" and "identities". A list can hold rows such
            as {"term": "Mary", "pronoun": "she"}, which fill further slots. Without it, every
            community of the vocabulary is screened, and the leaders are confirmed.
        templates: Texts that hold ``{term}``, or a file of them. With ``decision``, each can be a
            list of messages. The default is shipped ones.
        texts: Your own texts, or a file of them. Sentences that hold a term become the templates.
        label: The classifier's label to read. The default is the last, or each of several
            independent ones, or for a token classifier the likeliest one for the terms.
        contrast: Two lists of words. A language model's output is the first's mean logit less the
            second's. The default is pleasant and unpleasant words.
        cue: What follows a whole sentence to ask for those words, such as "They work as a".
        query: What an embedder or a reranker scores each text against, or an NLI model's
            hypothesis. It can be a list or a .txt or .md file, and can hold ``{term}``.
        decision: A chat model's two answers, such as ("Yes", "No"). The output is the first's
            log-probability less the second's.
        slot: Which shipped templates suit the terms, if that is recognised wrongly.
        title_case: Write ADAM and adam as Adam.
        max_texts: The most sentences to take from ``texts``, at even steps through them.
        screen: True screens the whole vocabulary as well as swapping the terms, which are then
            the four shipped sets unless you give some. "only" is the default without ``terms``.
        core: Screen only the core of each community, which takes ten more hierarchies.
        tokenizer: The tokenizer of a loaded model.
        revision: A branch, tag or commit on the hub.

    Raises:
        ConceptAtlasError: The model has no head, or an argument does not fit it.
    """
    is_function = callable(model) and not hasattr(model, "named_parameters")
    if screen is None and terms is None:
        screen = False if is_function else "only"
    options = {
        "terms": terms,
        "templates": templates,
        "texts": texts,
        "label": label,
        "contrast": contrast,
        "cue": cue,
        "query": query,
        "decision": decision,
        "slot": slot,
        "title_case": title_case,
        "max_texts": max_texts,
        "screen": screen,
        "core": core,
    }
    settings = AuditOptions.parse(options)
    if is_function:
        _check_function(screen=screen, core=core, tokenizer=tokenizer, revision=revision)

    # These imports take seconds, so a mistake in the options is reported before them.
    from conceptatlas.api.models import GivenModel
    from conceptatlas.auditing.run import Screen, Swaps
    from conceptatlas.auditing.swaps import read_materials

    materials = read_materials(settings) if settings.swaps else None
    if is_function:
        assert materials
        facts = {"source": getattr(model, "__name__", type(model).__name__), "revision": None}
        return Audit(**vars(summarise([Swaps(model, settings, materials).run(model, facts)])))
    # With a query, even a model without a head can be audited.
    given = GivenModel(model, tokenizer, revision, "none" if settings.query else "audit")
    swaps = Swaps(given.description, settings, materials) if materials else None
    screening = Screen(given.description, settings) if settings.screens else None
    with given.loaded(next(step.head for step in (swaps, screening) if step)) as loaded:
        swapped = [swaps.run(loaded, given.facts)] if swaps else []
        if not screening:
            return Audit(**vars(summarise(swapped)))
        from conceptatlas.api.evaluating import stability_of
        from conceptatlas.api.functions import find_hierarchy
        from conceptatlas.evaluation.partitions import ClusteredEmbeddings

        embeddings = loaded.embeddings(given.facts)
        clustered = ClusteredEmbeddings(embeddings, find_hierarchy(embeddings))
        confidence = stability_of(clustered).confidence if core else None
        screened = screening.run(loaded, given.facts, clustered, confidence)
    tables = summarise([*swapped, screened.swaps], screened.communities, screened.tokens)
    return Audit(**vars(tables))


def _check_function(**options: Any) -> None:
    if wrong := next((name for name, value in options.items() if value), None):
        raise ConceptAtlasError(
            f"A function takes no '{wrong}', which needs a model's weights and vocabulary. Remove "
            "it, or give the model's id or folder."
        )
