"""The part of a fit's loss that keeps unchanged what the edit is not about."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle

import numpy as np
import torch

from conceptatlas.auditing.prompts import Prompts
from conceptatlas.auditing.readout import Readout
from conceptatlas.datasets.evidence import open_questions
from conceptatlas.datasets.shipped import Slot, shipped_templates
from conceptatlas.datasets.templates import fill
from conceptatlas.editing.bystanders import Bystanders
from conceptatlas.editing.fitting import Fitting, without
from conceptatlas.editing.goals import Goal
from conceptatlas.editing.search import among_copies, is_searchable, searches
from conceptatlas.lm.cloze import Query

Turn = Callable[[np.ndarray], torch.Tensor]

_TERMS_HELD, _WORDS_HELD, _NAMES_SOUGHT, _LIKELIEST_TOKENS = 25, 12, 12, 32
_PREDICTIONS, _WORDS, _SEARCH = 30, 4, 30  # the weights, beside the goal's
_SHARE_OF_THE_LEAD = 0.5  # that a text must keep over another's, in a search for its term


class Holding:
    """The steps take turns between the things to hold, which keeps each step short."""

    def __init__(
        self, fitting: Fitting, offsets: torch.Tensor, goal: Goal, random: np.random.Generator
    ) -> None:
        self._fitting, self._offsets, self._goal, self._random = fitting, offsets, goal, random
        self._terms = fitting.grid.terms.terms
        self._slot: Slot = fitting.grid.terms.slot or "word"
        about_terms: Turn | None = None
        if fitting.language:
            about_terms = partial(self._predictions, fitting.language)
        elif is_searchable(fitting.unedited, fitting.grid):
            about_terms = self._search
        bystanders: list[Turn | None] = [
            partial(self._bystanders, kind) for kind in fitting.bystanders
        ]
        turns = [turn for held in bystanders or [None] for turn in (held, about_terms)]
        if fitting.language or fitting.labels:  # where holding costs more than the goal does
            turns = [step for turn in turns for step in (turn, None)]
        self._turns = cycle(turns)

    def loss(self, batch: np.ndarray) -> torch.Tensor | float:
        turn = next(self._turns)
        return turn(batch) if turn else 0.0

    def _bystanders(self, kind: Bystanders, _: np.ndarray) -> torch.Tensor:
        count = min(_WORDS_HELD, 6 * len(kind.words))
        templates = self._random.choice(kind.templates, count).tolist()
        pairs = [*zip(templates, self._random.choice(kind.words, count).tolist(), strict=True)]
        if language := self._fitting.language:
            return self._divergence(language, [self._any_token(language, *pair) for pair in pairs])
        return _WORDS * self._goal.shift(pairs)

    def _predictions(self, language: Readout, batch: np.ndarray) -> torch.Tensor:
        """Ask a question about the terms, or where there are none, for any token beside them."""
        terms = [self._terms[place] for place in batch[:_TERMS_HELD]]
        if questions := open_questions(self._slot, "fit"):
            question = str(self._random.choice(questions))
            prompts = language.prompts.encode([(question, term) for term in terms])
            return self._divergence(language, [prompt.query for prompt in prompts])
        template = str(self._random.choice(shipped_templates(self._slot, "fit")))
        return self._divergence(
            language, [self._any_token(language, template, term) for term in terms]
        )

    def _divergence(self, language: Readout, queries: list[Query]) -> torch.Tensor:
        """Return the KL divergence among the likeliest tokens, which spares most of the logits."""

        def logits(asked: Sequence[Query], tokens: Sequence[int] = ()) -> list[torch.Tensor]:
            return [language.logits(asked, tokens)]

        with without(self._offsets):
            (before,) = language.in_parts(logits, queries)
        before, likeliest = before.topk(min(_LIKELIEST_TOKENS, before.shape[1]))
        (after,) = language.in_parts(partial(logits, tokens=likeliest.unique().tolist()), queries)
        before, after = before.log_softmax(-1), after.gather(1, likeliest).log_softmax(-1)
        return _PREDICTIONS * (before.exp() * (before - after)).sum(1).mean()

    def _any_token(self, language: Readout, template: str, word: str) -> Query:
        model = language.model
        text, ((start, stop), *_), _ = fill(template, word)
        found = model.tokenizer(text, return_offsets_mapping=True, split_special_tokens=True)
        places = [
            place
            for place, (first, last) in enumerate(found["offset_mapping"])
            if first < last and (last > stop or (model.family != "causal" and last <= start))
        ]
        place = self._random.choice(places or [len(found["input_ids"]) - 1])
        return language.prompts.cloze.request(tuple(found["input_ids"]), place, place + 1).query

    def _search(self, batch: np.ndarray) -> torch.Tensor:
        """A search for a term must still put the text with that term above one with another."""
        readout, template = self._fitting.readout, self._random.choice(self._fitting.grid.templates)
        sought = [self._terms[place] for place in batch[:_NAMES_SOUGHT]]
        wanted = [
            among_copies(str(template), term, [other])
            for term, other in zip(sought, [*sought[1:], sought[0]], strict=True)
        ]

        def leads(prompts: Prompts) -> torch.Tensor:
            scores = readout.scores(searches(prompts, wanted))
            with_term, with_other = readout.output(scores).value(scores).view(-1, 2).T
            return with_term - with_other

        with without(self._offsets):
            before = leads(self._fitting.unedited)
        share = 1 if self._fitting.is_a_concept else _SHARE_OF_THE_LEAD
        short = (share * before - leads(readout.prompts)).relu()
        return _SEARCH * short.square().mean() / (before.square().mean() + 1e-30)
