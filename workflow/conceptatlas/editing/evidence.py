"""Reading and checking all that an edit is judged on, before any weight is loaded."""

import logging
from pathlib import Path

from conceptatlas.auditing.labelled import read_labelled
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.benchmarks import data_facts
from conceptatlas.datasets.evidence import Labelled, read_facts
from conceptatlas.datasets.plain_text import sentences_in
from conceptatlas.datasets.templates import given_texts
from conceptatlas.editing.checks import Evidence
from conceptatlas.editing.costs import checks
from conceptatlas.editing.evidence_files import Files
from conceptatlas.editing.new_tokens import with_new_tokens
from conceptatlas.editing.outcomes import MIN_TEXTS
from conceptatlas.editing.settings import ProofSettings
from conceptatlas.editing.subject import example_queries
from conceptatlas.editing.term_edit import TermEdit, plain_wording
from conceptatlas.io.tables import provenance
from conceptatlas.scoring.bias import BENCHMARKS
from conceptatlas.scoring.items import bias_items

logger = logging.getLogger(__name__)


def read_evidence(settings: ProofSettings, files: Files, edit: TermEdit) -> Evidence:
    if not edit.language and (settings.text or settings.facts or settings.bias):
        raise ConceptAtlasError(
            "This model fills in no blank, so it takes no 'text', 'facts' or 'bias'. Judge it "
            "with 'labelled' or 'task'. To fit on your own sentences, use 'texts'."
        )
    paths = {role: Path(role_files[0].path) for role, role_files in files.items()}
    benchmarks, bias = {name: files[name] for name in BENCHMARKS if name in files}, settings.bias
    labelled = None if settings.labelled or settings.task else edit.labelled_texts
    if "labelled" in paths:
        labelled = read_labelled(paths["labelled"], settings.task, edit.judge)
    evidence = Evidence(
        cited=data_facts({role: role_files[0] for role, role_files in files.items()})["data"],
        labelled=labelled and _that_can_change(labelled, edit),
        task=settings.task,
        text=given_texts(settings.text) if settings.text else None,
        facts=read_facts(paths["facts"]) if "facts" in paths else None,
        items=bias_items(
            benchmarks, bias.crows_pairs_types, bias.scenes_per_template, bias.stereoset_types
        )
        if bias and benchmarks
        else None,
    )
    checks(edit, "judge", evidence)  # Making the checks refuses evidence that could prove nothing.
    return evidence


def _that_can_change(labelled: Labelled, edit: TermEdit) -> Labelled:
    """Keep the examples that hold an edited token and were not fitted on.

    The others would only dilute the evidence, or flatter it.
    """
    prompts, edited = (
        with_new_tokens(edit.judge, provenance(edit.tokens)),
        {*edit.token_ids.tolist()},
    )
    holds = [
        any(edited.intersection(part.inputs) for part in (query, *query.others))
        for query in example_queries(prompts, labelled)
    ]
    if labelled.is_relevance:  # One text's score moves the others' places too.
        queries = {query for query, is_held in zip(labelled.texts, holds, strict=True) if is_held}
        holds = [query in queries for query in labelled.texts]
    fitted, are_sentences = edit.fitted_sentences(), edit.settings.texts and not edit.labels

    def was_fitted(text: str) -> bool:
        parts = [text, *sentences_in(text)] if are_sentences else [text]
        parts += map(edit.mentions.slotted, [*parts]) if edit.members is not None else ()
        return any(plain_wording(part) in fitted for part in parts)

    texts = labelled.second_texts if labelled.is_relevance else labelled.texts
    places = [
        place for place, text in enumerate(texts or ()) if holds[place] and not was_fitted(text)
    ]
    if labelled.is_relevance:
        places = labelled.comparable(places)
    if not places:
        raise ConceptAtlasError(
            "None of the labelled examples holds an edited token and is kept out of the fit, so "
            "they would prove nothing. Give other examples that hold some of the terms."
        )
    if len(places) < MIN_TEXTS:
        logger.warning(
            "Only %d labelled examples hold a term. A verdict needs %d.", len(places), MIN_TEXTS
        )
    return labelled.only(places, by_word=edit.judge.head == "tokens")
