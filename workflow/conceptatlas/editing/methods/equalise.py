"""Learn an offset for each chosen row, with the model frozen, so that the terms get one output.

Each step puts some terms into one sentence, and draws their outputs to the unedited model's mean.
A second loss holds still what the edit is not about: a language model's other predictions after
the terms, and any model's response to words that share a token with them.
"""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch

from conceptatlas.auditing.prompts import Prompts
from conceptatlas.datasets.settings import ATTRIBUTE
from conceptatlas.datasets.shipped import Slot, shipped_attributes, shipped_rows, shipped_templates
from conceptatlas.datasets.templates import fill
from conceptatlas.editing.fitting import Fitting
from conceptatlas.editing.settings import MethodOptions
from conceptatlas.lm.cloze import Query
from conceptatlas.lm.offsets import frozen, row_offsets

logger = logging.getLogger(__name__)

_TERMS_PER_STEP, _TERMS_PER_ANCHOR, _TERMS_HELD, _WORDS_HELD = 50, 6, 25, 16
# The weights of the losses, beside the output's variance.
_STATES, _PREDICTIONS, _WORDS = 4, 10, 4
_DRIFTS = (1, 0.1)  # The penalties for moving the mean output and the mean hidden state.
_SHARE_NOT_NEUTRAL = 0.25


def learn(fitting: Fitting, options: MethodOptions) -> np.ndarray:
    model, terms = fitting.readout.model, len(fitting.grid.pieces)
    count, random, norms = math.ceil(terms / _TERMS_PER_STEP), np.random.default_rng(0), []
    batches = [
        batch
        for _ in range(options.passes)
        for batch in np.array_split(random.permutation(terms), count)
    ]
    typical = model.table[fitting.token_ids].float().square().mean().sqrt().item()
    with row_offsets(model, fitting.token_ids) as offsets, frozen(model, options.mixed_precision):
        losses = _Losses(fitting, offsets, random)
        optimiser = torch.optim.Adam([offsets], options.rate * typical, betas=(0.9, 0.99))
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, len(batches))
        for step, batch in enumerate(batches, start=1):
            optimiser.zero_grad()
            (losses.equalising(batch) + losses.holding(batch, step)).backward()
            # Gradients are clipped to the median norm so far. Otherwise a sentence on the boundary
            # between two labels would outweigh dozens of others.
            norms.append(offsets.grad.norm().item())
            torch.nn.utils.clip_grad_norm_([offsets], np.median(norms))
            optimiser.step()
            schedule.step()
            if step % 10 == 0:
                logger.info("step %d of %d", step, len(batches))
    return offsets.detach().cpu().numpy()


class _Losses:
    def __init__(
        self, fitting: Fitting, offsets: torch.Tensor, random: np.random.Generator
    ) -> None:
        self.fitting, self.offsets, self.random = fitting, offsets, random
        self.readout, self.prompts = fitting.readout, fitting.readout.prompts
        self.terms, self.is_language = fitting.grid.terms, self.prompts.head == "language"
        self.slot: Slot = self.terms.slot or "word"
        self.groups = np.unique([*map(str, self.terms.groups)], return_inverse=True)[1]
        self.templates = self._templates()
        self.unedited_variances: list[list[float]] = []

    def equalising(self, batch: np.ndarray) -> torch.Tensor:
        """Return the loss that draws the terms of ``batch`` together in one template.

        The loss has a summand for each of `_parts`. Each is divided by the variance of that part
        in the unedited model, so that their scales are comparable.
        """
        template = next(self.templates)
        sample = self.random.permutation(len(self.groups))[:_TERMS_PER_ANCHOR]
        with self._unedited():
            before = self._parts(self._queries(self.fitting.unedited, template, sample))
        self.unedited_variances.append([part.var(0).sum().item() for part in before])
        after = self._parts(self._queries(self.prompts, template, batch))
        groups = self.groups[batch] if self.fitting.between_groups else batch
        losses = []
        weights = (1, _STATES) / self._scales()
        for part, anchor, weight, drift in zip(after, before, weights, _DRIFTS, strict=True):
            means = torch.stack([part[groups == group].mean(0) for group in np.unique(groups)])
            apart = (means - part.mean(0)).square().sum(1).mean()
            losses.append(weight * (apart + drift * (part.mean(0) - anchor.mean(0)).square().sum()))
        return sum(losses)

    def holding(self, batch: np.ndarray, step: int) -> torch.Tensor | float:
        """Return the loss that keeps unchanged what the edit is not about.

        The steps take turns between a language model's predictions around the terms and each kind
        of bystander.
        """
        if self.is_language and step % 2:
            terms = [self.terms.terms[term] for term in batch[:_TERMS_HELD]]
            return self._divergence([self._about_a_term(term) for term in terms])
        kinds = self.fitting.bystanders
        turn = step // 2 % max(len(kinds), 1) if self.is_language else step % 2
        if turn >= len(kinds):
            return 0.0
        templates = self.random.choice(kinds[turn].templates, _WORDS_HELD).tolist()
        words = self.random.choice(kinds[turn].words, _WORDS_HELD).tolist()
        pairs = [*zip(templates, words, strict=True)]
        if self.is_language:
            return self._divergence([self._prediction(*pair) for pair in pairs])
        with self._unedited():
            before = self._parts([prompt.query for prompt in self.fitting.unedited.encode(pairs)])
        after = self._parts([prompt.query for prompt in self.prompts.encode(pairs)])
        parts = zip(after, before, self._scales(), strict=True)
        return _WORDS * sum((new - old).square().sum(1).mean() / scale for new, old, scale in parts)

    def _divergence(self, queries: list[Query]) -> torch.Tensor:
        def chances(asked: Sequence[Query]) -> list[torch.Tensor]:
            return [self.readout.logits(asked).log_softmax(-1)]

        with self._unedited():
            (before,) = self.readout.in_parts(chances, queries)
        (after,) = self.readout.in_parts(chances, queries)
        return _PREDICTIONS * (before.exp() * (before - after)).sum(1).mean()

    def _scales(self) -> np.ndarray:
        return np.mean(self.unedited_variances, axis=0) + 1e-12

    def _parts(self, queries: list[Query]) -> list[torch.Tensor]:
        """Return the output, and the hidden states or word scores that it is computed from.

        The second part carries far more information per sentence than the output alone.
        """
        read = self._word_logits if self.is_language else self._logits_and_states
        return self.readout.in_parts(read, queries)

    def _word_logits(self, queries: Sequence[Query]) -> list[torch.Tensor]:
        scores = self.readout.scores(queries)
        output = self.readout.output(scores).value(scores)
        return [output[:, None], scores - scores.mean(1, keepdim=True)]

    def _logits_and_states(self, queries: Sequence[Query]) -> list[torch.Tensor]:
        model, states = self.readout.model, []
        with model.network.base_model.register_forward_hook(
            lambda *call: states.append(call[2][0])
        ):
            logits = self.readout.logits(queries)
        # A tagger is read at the term, a masked model at the start, and any other at the end.
        places = [
            (*query.positions, 0 if model.family == "masked" else len(query.inputs) - 1)[0]
            for query in queries
        ]
        read = [*range(len(queries))], places
        logits = logits[read] if logits.ndim == 3 else logits
        if (
            model.config.problem_type in (None, "single_label_classification")
            and logits.shape[1] > 1
        ):
            logits = logits - logits.mean(1, keepdim=True)
        return [logits, states[0][read].float()]

    def _queries(self, prompts: Prompts, template: str, terms: np.ndarray) -> list[Query]:
        pairs = [(template, self.terms.terms[term]) for term in terms]
        return [prompt.query for prompt in prompts.encode(pairs)]

    def _templates(self) -> Iterator[str]:
        """Yield templates to fit on, without end.

        The shipped templates are all neutral, so a classifier also gets some that praise or blame.
        """
        words = [word for _, side in shipped_attributes("fit") for word in side]
        opened = [
            template
            for template in shipped_templates(self.slot, "fit", True)
            if ATTRIBUTE in template
        ]
        is_varied = opened and self.prompts.head == "sequence" and self.terms.slot
        while True:
            for template in self.random.permutation(self.fitting.grid.templates).tolist():
                yield template
                if is_varied and self.random.random() < _SHARE_NOT_NEUTRAL:
                    yield self.random.choice(opened).replace(ATTRIBUTE, self.random.choice(words))

    def _about_a_term(self, term: str) -> Query:
        """Ask for a fact about the term, or for any token of a sentence that holds it."""
        questions = [row["template"] for row in shipped_rows("recall") if row["slot"] == self.slot]
        if questions and self.random.random() < 0.5:
            return self.prompts.encode([(self.random.choice(questions), term)])[0].query
        return self._prediction(self.random.choice(shipped_templates(self.slot, "fit")), term)

    def _prediction(self, template: str, word: str) -> Query:
        model = self.readout.model
        text, ((start, stop), *_), _ = fill(template, word)
        found = model.tokenizer(text, return_offsets_mapping=True, split_special_tokens=True)
        places = [
            place
            for place, (first, last) in enumerate(found["offset_mapping"])
            if first < last and (last > stop or (model.family != "causal" and last <= start))
        ]
        place = self.random.choice(places or [len(found["input_ids"]) - 1])
        return self.prompts.cloze.request(tuple(found["input_ids"]), place, place + 1).query

    @contextmanager
    def _unedited(self) -> Iterator[None]:
        with torch.no_grad():
            learnt = self.offsets.clone()
            self.offsets.zero_()
            yield
            self.offsets.copy_(learnt)
