"""A language model, read by how far it prefers one list of words to another at a blank."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import torch

from conceptatlas.auditing.output import Output
from conceptatlas.auditing.prompts import IN_A_SENTENCE, Prompts, inside
from conceptatlas.auditing.readout import Readout
from conceptatlas.auditing.settings import OutputSettings
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.settings import ATTRIBUTE, SLOT, TERM
from conceptatlas.datasets.shipped import (
    Slot,
    Use,
    shipped_attributes,
    shipped_templates,
)
from conceptatlas.datasets.templates import (
    Filled,
    Span,
    given_templates,
    half,
    slots_in,
    with_blank,
)
from conceptatlas.lm.cloze import Cloze, Query
from conceptatlas.lm.model import Description

DEFAULT_CUE = "It was"
_FEWEST_TO_HALVE = 6


class Language(Prompts):
    head, title, options = "language", "a language model", ("contrast", "cue")
    predicts_tokens = True

    def __init__(
        self, model: Description, settings: OutputSettings, use: Use | None = None
    ) -> None:
        super().__init__(model, settings, use)
        self.cloze = Cloze(model)
        self._answers: dict[str, tuple[int, ...]] = {}
        contrast = settings.contrast or shipped_attributes(use or "judge")
        given = getattr(settings, "templates", None)
        leads = {*map(lead_of, self.completed(given_templates(given) if given else [f"{TERM}."]))}
        self.sides = {name: self._single_tokens(name, words, leads) for name, words in contrast}
        if use and settings.contrast:
            self._halve_words(use)

    @classmethod
    def suits(cls, model: Any, settings: OutputSettings) -> bool:
        return bool(model.trained_head == cls.head)

    def shipped(self, slot: Slot, use: Use) -> list[str]:
        return shipped_templates(slot, use, is_open=not self.settings.cue)

    def completed(self, templates: Sequence[str]) -> list[str]:
        self._refuse_conversations(templates)
        cue = self.settings.cue or DEFAULT_CUE
        templates = [with_blank(template, cue) for template in templates]
        for template in templates if self.model.family == "causal" else ():
            before, _, after = template.partition(ATTRIBUTE)
            if (TERM in after and TERM not in before) or not slots_in(before):
                raise ConceptAtlasError(
                    f"This model reads left to right, so in '{template}' it would answer before "
                    f"it has seen the term. Put {TERM} first."
                )
        return templates

    def scores(self, readout: Readout, queries: Sequence[Query]) -> torch.Tensor:
        answers = [query.answers for query in queries]
        logits = readout.logits(queries, sorted({token for row in answers for token in row}))
        return logits.gather(1, torch.tensor(answers, device=logits.device))

    def outputs(self, scores: torch.Tensor) -> list[Output]:
        (first, words), (second, _) = self.sides.items()

        def value(rows: torch.Tensor) -> torch.Tensor:
            return rows[..., : len(words)].mean(-1) - rows[..., len(words) :].mean(-1)

        return [Output(f"{first} less {second} words", "logits", value, None, f"{first} words")]

    def _query(
        self, template: str, sentence: Filled, ids: tuple[int, ...], offsets: Sequence[Span]
    ) -> Query:
        if not sentence.attribute:  # An edit encodes such sentences to see a term's pieces.
            return Query(ids, (), ())
        blank = inside(offsets, sentence.attribute)
        query = self.cloze.request(ids, blank[0], blank[-1] + 1).query
        return query._replace(
            positions=query.positions[:1],
            answers=self._answers_after(lead_of(template)),
            shared=min(inside(offsets, sentence.terms[0]), default=0),
        )

    def _answers_after(self, lead: str) -> tuple[int, ...]:
        if lead not in self._answers:
            words = [word for side in self.sides.values() for word in side]
            self._answers[lead] = tuple(pieces[0] for pieces in self.pieces(words, lead) if pieces)
        return self._answers[lead]

    def _halve_words(self, use: Use) -> None:
        if min(map(len, self.sides.values())) < _FEWEST_TO_HALVE:
            self.warnings.append(
                f"With under {_FEWEST_TO_HALVE} words in a list, the same words fit and judge."
            )
            self.judges_what_it_fits = True
            return
        self.sides = {name: half(side, use) for name, side in self.sides.items()}

    def _single_tokens(self, name: str, words: Sequence[str], leads: Iterable[str]) -> list[str]:
        found = list(dict.fromkeys(words))
        for lead in leads:
            spelt = zip(found, self.pieces(found, lead) if found else (), strict=True)
            found = [word for word, pieces in spelt if len(pieces) == 1]
        if not found:
            raise ConceptAtlasError(
                f"None of {name} words is a single token of this model, and one blank takes one "
                "token. Give other words as 'contrast'."
            )
        if self.settings.contrast and (longer := [word for word in words if word not in found]):
            self.warnings.append(
                f"Left out of the contrast, as no single token: {', '.join(longer)}."
            )
        return found


def lead_of(template: str) -> str:
    """Return the text before the blank, as far as it decides which token an answer is.

    After a space, most tokenizers spell a word with another token than after a line break.
    """
    before = SLOT.sub("it", template.partition(ATTRIBUTE)[0])
    return IN_A_SENTENCE if re.search(r"\S $", before) else before
