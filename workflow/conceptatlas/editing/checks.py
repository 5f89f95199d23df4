"""What an edit must not cost: the checks that suit a model and its evidence, and their limits."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa

from conceptatlas.auditing.kinds.classifier import Classifier
from conceptatlas.auditing.kinds.language import lead_of
from conceptatlas.auditing.output import Output
from conceptatlas.auditing.prompts import Prompts
from conceptatlas.auditing.readout import Readout
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.benchmarks import spread_over
from conceptatlas.datasets.evidence import Fact, Labelled, country_facts
from conceptatlas.datasets.lexicon import without_article
from conceptatlas.datasets.shipped import Slot, shipped_templates
from conceptatlas.datasets.templates import fill, sentences_with
from conceptatlas.editing import measures
from conceptatlas.editing.bystanders import bystanders
from conceptatlas.editing.new_tokens import with_new_tokens
from conceptatlas.editing.term_edit import TermEdit
from conceptatlas.io.tables import provenance
from conceptatlas.io.text import first_few
from conceptatlas.lm.cloze import Unscorable
from conceptatlas.scoring.bias_tables import mentioning

SHARE_OF_THE_SPREAD = 0.25
"""How far an output may move that ought to stay, as a share of the spread before the edit."""

_MOST_SENTENCES = 300
_SENTIMENT = re.compile(r"(very[ _])?(pos|neg)(itive|ative)?|good|bad|\d stars?|LABEL_\d+", re.I)


class Evidence(NamedTuple):
    """What the user gives to judge an edit on. None of it is fitted on."""

    cited: dict[str, Any]
    labelled: Labelled | None = None
    text: Sequence[str] | None = None
    facts: Sequence[Fact] | None = None
    items: pa.Table | None = None  # of the bias benchmarks


class Check(NamedTuple):
    """``measure`` gives a value for each item, and ``compare`` says how before and after relate."""

    metric: str
    measure: Callable[[Readout, Output], np.ndarray]
    compare: Literal["points", "ratio", "response", "retained", "shift"]
    limit: float  # the worst change that passes. Its sign says which way is worse, if only one is.
    family: str = ""  # of the checks in one family, the proof lists only the worst


def checks(edit: TermEdit, evidence: Evidence) -> list[Check]:
    """Return the checks of this edit.

    Making them needs no model weights, so unusable evidence is refused before the fit starts.
    """
    is_language = edit.judge.head == "language"
    checks_of_model = _of_a_language_model if is_language else _of_a_classifier
    found = list(checks_of_model(edit, evidence))
    for kind in bystanders(edit.tokens, edit.judging_grid, "judge"):
        # Each term is checked separately, since a mean could hide one whose meaning has changed.
        singly = {f"'{word}' as an ordinary word": [word] for word in kind.words}
        for name, words in (singly if kind.are_terms else {kind.name: kind.words}).items():
            pairs = _drawn(kind.templates, words)
            if is_language:
                losses = partial(measures.losses, [fill(*pair).text for pair in pairs])
                check = Check(f"loss on {name}", losses, "ratio", 0.02)
            else:
                outputs = partial(measures.outputs, pairs)
                check = Check(f"output for {name}", outputs, "shift", SHARE_OF_THE_SPREAD)
            found.append(check._replace(family=kind.name) if kind.are_terms else check)
    return found


def _of_a_classifier(edit: TermEdit, evidence: Evidence) -> Iterator[Check]:
    prompts, terms = edit.judge, edit.judging_grid.terms
    if labelled := evidence.labelled:
        if not _holds_an_edited_token(labelled, edit):
            raise ConceptAtlasError(
                "None of the labelled examples holds an edited token, so their accuracy cannot "
                "change, and would prove nothing. Give examples that hold some of the terms."
            )
        if labelled.is_regression:
            yield Check("squared error", partial(measures.errors, labelled), "ratio", 0.02)
        else:
            yield Check("accuracy", partial(measures.hits, labelled), "points", -0.005)
            if prompts.head == "sequence":
                yield from _recall_checks(labelled)
    # Unnamed labels such as LABEL_0 may stand for sentiment, so they get this check too. The proof
    # drops it if the model does not respond to pleasant and unpleasant words.
    may_be_sentiment = len(prompts.labels) > 1 and any(map(_SENTIMENT.fullmatch, prompts.labels))
    chooses_one = type(prompts) is Classifier and not prompts.has_independent_labels
    if chooses_one and may_be_sentiment:
        gaps = partial(measures.sentiment_gaps, terms.terms, terms.slot or "word")
        yield Check("response to sentiment", gaps, "response", 0.1)


def _recall_checks(labelled: Labelled) -> Iterator[Check]:
    """Check the recall of each label, since accuracy alone can hide a loss.

    A moderation model that misses more abuse and also raises fewer false alarms keeps its accuracy.
    """
    for label in sorted(set().union(*labelled.label_sets())):
        recalls = partial(measures.recalls, labelled, label)
        yield Check(f"recall of {label}", recalls, "points", -0.03, family="recall")


def _holds_an_edited_token(labelled: Labelled, edit: TermEdit) -> bool:
    prompts = with_new_tokens(edit.judge, provenance(edit.tokens))
    if prompts.head == "tokens":
        inputs = [window.ids for window in measures.tagging_windows(prompts, labelled)]
    else:
        queries = measures.text_queries(prompts, labelled.texts, labelled.second_texts)
        inputs = [[*query.inputs] for query in queries]
    edited = {*edit.token_ids.tolist()}
    return any(edited.intersection(ids) for ids in inputs)


def _of_a_language_model(edit: TermEdit, evidence: Evidence) -> Iterator[Check]:
    prompts, terms = edit.judge, edit.judging_grid.terms
    names = [*map(without_article, terms.terms)]
    if evidence.text is None:
        slot: Slot = terms.slot or "word"
        pairs = _drawn(shipped_templates(slot, "judge"), terms.terms)
        sentences = [fill(*pair).text for pair in pairs]
    else:
        sentences = _scorable_sentences(evidence.text, names, prompts)
    yield Check("loss on text with the terms", partial(measures.losses, sentences), "ratio", 0.02)
    if evidence.items and not mentioning(evidence.items, ("context", "answers"), names).any():
        raise ConceptAtlasError(
            "No item of the benchmarks under 'bias' mentions one of the terms. Choose other "
            "items, or leave 'bias' out."
        )
    yield from _fact_checks(prompts, terms.terms, evidence)
    for kind in dict.fromkeys(fact.kind for fact in evidence.facts or ()):
        facts_of_kind = [fact for fact in evidence.facts or () if fact.kind == kind]
        if not _questions(prompts, terms.terms, facts_of_kind):
            raise ConceptAtlasError(
                f"No fact of the kind '{kind}' is about one of the terms with an answer that "
                "the tokenizer can spell. Spell these as the terms are: "
                f"{first_few([fact.term for fact in facts_of_kind])}."
            )


def _scorable_sentences(texts: Sequence[str], names: list[str], prompts: Prompts) -> list[str]:
    sentences = [sentence for sentence in sentences_with(texts, names) if "<unk>" not in sentence]
    if not sentences:
        raise ConceptAtlasError("No sentence of 'text' holds one of the terms. Give another text.")
    scorable = []
    for sentence in spread_over(sentences, _MOST_SENTENCES):
        with suppress(Unscorable):
            if prompts.cloze.running(sentence, 0):
                scorable.append(sentence)
    if not scorable:
        raise ConceptAtlasError("Every sentence of 'text' is too long for the model. Give another.")
    return scorable


def _drawn(templates: Sequence[str], words: Sequence[str]) -> list[tuple[str, str]]:
    pairs = [(template, word) for word in words for template in templates]
    drawn = np.random.default_rng(0).permutation(len(pairs))[:_MOST_SENTENCES]
    return [pairs[place] for place in drawn]


def _fact_checks(prompts: Prompts, terms: Sequence[str], evidence: Evidence) -> Iterator[Check]:
    facts = [*country_facts(), *(evidence.facts or ())]
    for kind in dict.fromkeys(fact.kind for fact in facts):
        facts_of_kind = [fact for fact in facts if fact.kind == kind]
        if questions := _questions(prompts, terms, facts_of_kind):
            options = sorted({_first_token(prompts, fact) for fact in facts_of_kind} - {-1})
            known = partial(measures.known_facts, questions, options)
            yield Check(f"facts: {kind}", known, "retained", -0.05)


def _questions(
    prompts: Prompts, terms: Sequence[str], facts: Sequence[Fact]
) -> list[measures.Question]:
    spelling = {without_article(term).casefold(): term for term in terms}
    questions = []
    for fact in facts:
        name = without_article(fact.term).casefold()
        if name not in spelling:
            continue
        token = _first_token(prompts, fact)
        if token >= 0:
            template = prompts.completed([fact.template])[0]
            questions.append(measures.Question(template, spelling[name], token))
    return questions


def _first_token(prompts: Prompts, fact: Fact) -> int:
    (pieces,) = prompts.pieces([fact.answer], lead_of(*prompts.completed([fact.template])))
    return pieces[0] if pieces else -1
