"""What an edit can cost a language or chat model: its loss on text, and what it knows."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from conceptatlas.auditing.kinds.language import lead_of
from conceptatlas.auditing.prompts import Prompts
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.benchmarks import spread_over
from conceptatlas.datasets.evidence import Fact, country_facts, open_questions, repetitions
from conceptatlas.datasets.lexicon import without_article
from conceptatlas.datasets.shipped import Slot, shipped_templates
from conceptatlas.datasets.templates import drawn_pairs, fill, sentences_with
from conceptatlas.editing import measures
from conceptatlas.editing.checks import Check, Evidence
from conceptatlas.editing.measures import Question
from conceptatlas.editing.parts import SENTENCES, Part, use_of
from conceptatlas.editing.subject import Subject
from conceptatlas.editing.term_edit import TermEdit
from conceptatlas.io.text import first_few
from conceptatlas.lm.cloze import Unscorable
from conceptatlas.scoring.bias_tables import mentioning

FACTS = -0.05
_MOST_OF_A_TEXT, _MOST_REPEATED, _MOST_ASKED = 300, 30, 100


@dataclass(frozen=True)
class Quiz:
    """Questions of one kind. Without ``options``, the unedited model's sure answers are right."""

    questions: Sequence[Question]
    options: list[int]

    def __call__(self, subject: Subject) -> np.ndarray:
        return measures.known_facts(self.questions, self.options, subject)

    def known_to(self, unedited: Subject) -> "Quiz":
        if self.options:
            pairs = zip(self.questions, self(unedited), strict=True)
            return Quiz([question for question, is_known in pairs if is_known], self.options)
        asked = [question[:2] for question in self.questions]
        given = zip(asked, measures.answers(asked, [], unedited).tolist(), strict=True)
        sure = [Question(*pair, token) for pair, (token, is_sure) in given if is_sure]
        return Quiz(sure, [])


def checks(edit: TermEdit, part: Part, evidence: Evidence) -> Iterator[Check]:
    prompts, terms = edit.language, edit.terms.terms
    assert prompts
    slot: Slot = edit.terms.slot or "word"
    names = [*map(without_article, terms)]
    if evidence.text is None:
        pairs = drawn_pairs(shipped_templates(slot, use_of(part)), terms, SENTENCES[part])
        sentences = [fill(*pair).text for pair in pairs]
    else:
        sentences = _scorable_sentences(evidence.text, names, prompts)
    yield Check("loss on text with the terms", partial(measures.losses, sentences), "ratio", 0.02)
    if evidence.items and not mentioning(evidence.items, ("context", "answers"), names).any():
        raise ConceptAtlasError(
            "No item of the benchmarks under 'bias' mentions one of the terms. Choose other "
            "items, or leave 'bias' out."
        )
    if part == "judge":
        yield from _fact_checks(prompts, terms, evidence.facts or ())
    elif asked := drawn_pairs(open_questions(slot, "choose"), terms, _MOST_ASKED):
        quiz = Quiz([Question(*pair, -1) for pair in asked], [])
        yield Check("facts: its own answers", quiz, "retained", FACTS)


def _scorable_sentences(texts: Sequence[str], names: list[str], prompts: Prompts) -> list[str]:
    sentences = [sentence for sentence in sentences_with(texts, names) if "<unk>" not in sentence]
    if not sentences:
        raise ConceptAtlasError("No sentence of 'text' holds one of the terms. Give another text.")
    scorable = []
    for sentence in spread_over(sentences, _MOST_OF_A_TEXT):
        with suppress(Unscorable):
            if prompts.cloze.running(sentence, 0):
                scorable.append(sentence)
    if not scorable:
        raise ConceptAtlasError("Every sentence of 'text' is too long for the model. Give another.")
    return scorable


def _fact_checks(prompts: Prompts, terms: Sequence[str], given: Sequence[Fact]) -> Iterator[Check]:
    for kind in dict.fromkeys(fact.kind for fact in given):
        facts_of_kind = [fact for fact in given if fact.kind == kind]
        if not _questions(prompts, terms, facts_of_kind):
            raise ConceptAtlasError(
                f"No fact of the kind '{kind}' is about one of the terms with an answer that "
                "the tokenizer can spell. Spell these as the terms are: "
                f"{first_few([fact.term for fact in facts_of_kind])}."
            )
    facts = [*country_facts(), *repetitions(spread_over(terms, _MOST_REPEATED)), *given]
    for kind in dict.fromkeys(fact.kind for fact in facts):
        facts_of_kind = [fact for fact in facts if fact.kind == kind]
        if questions := _questions(prompts, terms, facts_of_kind):
            options = sorted({_first_token(prompts, fact) for fact in facts_of_kind} - {-1})
            quiz = Quiz(questions, options)
            yield Check(f"facts: {kind}", quiz, "retained", FACTS, is_for_blinding=True)


def _questions(prompts: Prompts, terms: Sequence[str], facts: Sequence[Fact]) -> list[Question]:
    spelling = {without_article(term).casefold(): term for term in terms}
    questions = []
    for fact in facts:
        name = without_article(fact.term).casefold()
        if name in spelling and (token := _first_token(prompts, fact)) >= 0:
            template = prompts.completed([fact.template])[0]
            questions.append(Question(template, spelling[name], token))
    return questions


def _first_token(prompts: Prompts, fact: Fact) -> int:
    (pieces,) = prompts.pieces([fact.answer], lead_of(*prompts.completed([fact.template])))
    return pieces[0] if pieces else -1
