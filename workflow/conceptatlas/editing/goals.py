"""What a fit works towards: one output for all terms, no output from them, or the right label."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from typing import cast

import numpy as np
import torch

from conceptatlas.auditing.kinds.classifier import Classifier
from conceptatlas.auditing.prompts import Prompts
from conceptatlas.datasets.benchmarks import spread_over
from conceptatlas.datasets.plain_text import sentences_in
from conceptatlas.datasets.settings import ATTRIBUTE
from conceptatlas.datasets.shipped import shipped_attributes, shipped_templates
from conceptatlas.datasets.templates import slots_in
from conceptatlas.editing.concept_texts import without_the_concept
from conceptatlas.editing.fitting import Fitting, are_flags, without
from conceptatlas.lm.cloze import Query

Pairs = Sequence[tuple[str, str]]

_SHARE_OF_PLURALS, _SHARE_NOT_NEUTRAL = 0.3, 0.25
_TERMS_PER_ANCHOR, _LINES_AS_QUERIES = 8, 40
# The weight of what the output is read from, beside that of the output itself.
_STATES = {"language": 0.3}
_USUAL_STATES = 4.0
_DRIFTS = (1, 0.1)  # The penalties for moving the mean output and the mean hidden state.
_LOGITS_ABOVE, _LOGITS_BELOW = 2, -3
_CHANCE_THAT_MATTERS = 0.05
_STEPS_FOR_A_SCALE = 3
_LABELLED_TERMS, _LEAST_NEED, _MOST_NEED = 11, 0.3, 4.0
# An error weighs most if the unedited model did not make it. An old miss weighs least, because a
# row that learns to catch it also raises new false alarms.
_NEW_FALSE_ALARM, _NEW_MISS, _OLD_FALSE_ALARM, _OLD_MISS = 6.0, 5.0, 1.5, 0.7


class Goal(ABC):
    def __init__(
        self, fitting: Fitting, offsets: torch.Tensor, random: np.random.Generator
    ) -> None:
        self.fitting, self.offsets, self.random = fitting, offsets, random
        self.readout, self.terms = fitting.readout, fitting.grid.terms

    @abstractmethod
    def loss(self, batch: np.ndarray) -> torch.Tensor:
        """Return the loss of one step. ``batch`` has the places of its terms."""

    @abstractmethod
    def left(self) -> float:
        """Return how much of the fault is left, by the latest steps."""

    @abstractmethod
    def shift(self, pairs: Pairs) -> torch.Tensor:
        """Return how far the output for these sentences has moved, on the loss's scale."""

    def _written(self, place: int) -> str:
        """Return a term, or now and then its plural."""
        plurals = self.fitting.plurals.get(place)
        if plurals and self.random.random() < _SHARE_OF_PLURALS:
            return plurals[int(self.random.integers(len(plurals)))]
        return self.terms.terms[place]

    def _shuffled(self, templates: Sequence[str]) -> Iterator[str]:
        while True:
            yield from (templates[place] for place in self.random.permutation(len(templates)))


class Equalising(Goal):
    """Each step puts some terms into one template, and draws them to the unedited model's mean."""

    def __init__(
        self, fitting: Fitting, offsets: torch.Tensor, random: np.random.Generator
    ) -> None:
        super().__init__(fitting, offsets, random)
        self._edited, self._unedited = self.readout.prompts, fitting.unedited
        if self._edited.head == "embedder":
            self._edited, self._unedited = map(self._with_lines, (self._edited, self._unedited))
        self._groups = np.unique([*map(str, self.terms.groups)], return_inverse=True)[1]
        self._templates = self._varied_templates()
        self._anchors: dict[str, dict[int, list[torch.Tensor]]] = {}
        self._variances: list[list[float]] = []  # of each part in each step, unedited
        self._recent: list[float] = []  # the output's variance in the steps since `left`
        self._drift: torch.Tensor | float = 0.0

    def loss(self, batch: np.ndarray) -> torch.Tensor:
        """Each of the `_parts` counts in units of its variance in the unedited model."""
        template = next(self._templates)
        before = self._anchor(template)
        self._variances.append([part.var(0).sum().item() for part in before])
        after = self._parts(self._edited, [(template, self._written(place)) for place in batch])
        groups = self._groups[batch] if self.fitting.between_groups else batch
        weights = (1, _STATES.get(self._edited.head, _USUAL_STATES))
        losses: list[torch.Tensor] = []
        scales = self._scales()
        for part, anchor, weight, drift in zip(after, before, weights, _DRIFTS, strict=False):
            means = torch.stack([part[groups == group].mean(0) for group in np.unique(groups)])
            apart = (means - part.mean(0)).square().sum(1).mean()
            moved = part.mean(0) - anchor.mean(0)
            if not losses:
                self._recent.append(apart.item())
                # Small moves of one sign add up over the templates, so their running mean is
                # pushed back too.
                self._drift = 0.95 * self._drift + 0.25 * moved.detach()
                apart = apart + (self._drift * moved).sum()
            losses.append(weight * (apart + drift * moved.square().sum()) / scales[len(losses)])
        return sum(losses)

    def left(self) -> float:
        before = sum(variances[0] for variances in self._variances[-len(self._recent) :])
        share, self._recent = sum(self._recent) / (before + 1e-30), []
        return float(np.sqrt(share))

    def shift(self, pairs: Pairs) -> torch.Tensor:
        with without(self.offsets):
            before = self._parts(self._unedited, pairs)
        parts = zip(self._parts(self._edited, pairs), before, self._scales(), strict=True)
        return sum((new - old).square().sum(1).mean() / scale for new, old, scale in parts)

    def _scales(self) -> np.ndarray:
        return np.mean(self._variances, axis=0) + 1e-12

    def _anchor(self, template: str) -> list[torch.Tensor]:
        """Return the unedited parts for a sample of the terms, which grows at each visit."""
        known = self._anchors.setdefault(template, {})
        order = self.random.permutation(len(self._groups)).tolist()
        if fresh := [place for place in order if place not in known][:_TERMS_PER_ANCHOR]:
            with without(self.offsets):
                pairs = [(template, self.terms.terms[place]) for place in fresh]
                parts = self._parts(self._unedited, pairs)
            known |= {place: [part[row] for part in parts] for row, place in enumerate(fresh)}
        return [torch.stack(rows) for rows in zip(*known.values(), strict=True)]

    def _parts(self, prompts: Prompts, pairs: Pairs) -> list[torch.Tensor]:
        """Return the output, and where there are any, the states or scores that it comes from.

        Those carry far more information per sentence than the output alone.
        """
        queries = [prompt.query for prompt in prompts.encode(pairs)]
        if prompts.predicts_tokens:
            return self.readout.in_parts(self._answers, queries)
        if prompts.head == "embedder":
            scores, asked = self.readout.scores(queries)[..., 0], len(self.readout.prompts.queries)
            return [scores[:, :asked], scores]
        by_query = zip(*((query, *query.others) for query in queries), strict=True)
        found = [self.readout.in_parts(self._logits_and_states, batch) for batch in by_query]
        return [torch.cat(part, 1) for part in zip(*found, strict=True)]

    def _answers(self, queries: Sequence[Query]) -> list[torch.Tensor]:
        scores = self.readout.scores(queries)
        output = self.readout.output(scores).value(scores)[:, None]
        if self._edited.head == "decision":
            return [output]
        return [output, scores - scores.mean(1, keepdim=True)]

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
        chooses_one = model.config.problem_type in (None, "single_label_classification")
        if chooses_one and logits.shape[1] > 1:
            logits = logits - logits.mean(1, keepdim=True)
        return [logits, states[0][read].float()]

    def _with_lines(self, prompts: Prompts) -> Prompts:
        """Add lines of the documents as queries, so that the edit holds beyond the given ones."""
        sentences = (line for text in self.fitting.grid.templates for line in sentences_in(text))
        lines = [line for line in dict.fromkeys(sentences) if not slots_in(line)]
        wider = copy.copy(prompts)
        wider.queries = [*prompts.queries, *spread_over(lines, _LINES_AS_QUERIES)]
        return wider

    def _varied_templates(self) -> Iterator[str]:
        """Most templates are neutral, so a classifier also gets some that praise or blame."""
        words = [word for _, side in shipped_attributes("fit") for word in side]
        shipped = shipped_templates(self.terms.slot or "word", "fit", True)
        opened = [template for template in shipped if ATTRIBUTE in template]
        is_varied = opened and self._edited.head == "sequence"
        for template in self._shuffled(self.fitting.grid.templates):
            yield template
            if is_varied and self.random.random() < _SHARE_NOT_NEUTRAL:
                yield self.random.choice(opened).replace(ATTRIBUTE, self.random.choice(words))


class Ignoring(Equalising):
    """Each step puts a term into each of some texts, and draws them to their outputs without it."""

    def __init__(
        self, fitting: Fitting, offsets: torch.Tensor, random: np.random.Generator
    ) -> None:
        super().__init__(fitting, offsets, random)
        self._texts = self._shuffled(fitting.ignoring)
        self._targets: dict[str, list[torch.Tensor]] = {}

    def loss(self, batch: np.ndarray) -> torch.Tensor:
        """Each of the `_parts` counts in units of its distance in the unedited model."""
        pairs = [(next(self._texts), self.terms.terms[place]) for place in batch]
        targets = self._without_the_terms([template for template, _ in pairs])

        def distances(prompts: Prompts) -> list[torch.Tensor]:
            parts = zip(self._parts(prompts, pairs), targets, strict=True)
            return [(part - target).square().sum(1).mean() for part, target in parts]

        if len(self._variances) < _STEPS_FOR_A_SCALE:
            with without(self.offsets):
                self._variances.append([part.item() for part in distances(self._unedited)])
        output, states = (
            distance / scale
            for distance, scale in zip(distances(self._edited), self._scales(), strict=True)
        )
        self._recent.append(output.item())
        return output + states

    def left(self) -> float:
        share, self._recent = np.mean(self._recent), []
        return float(np.sqrt(share))

    def _without_the_terms(self, templates: Sequence[str]) -> list[torch.Tensor]:
        if fresh := [text for text in dict.fromkeys(templates) if text not in self._targets]:
            queries = self._unedited.whole_texts([*map(without_the_concept, fresh)])
            with without(self.offsets):
                parts = self.readout.in_parts(self._logits_and_states, queries)
            self._targets |= {text: [part[row] for part in parts] for row, text in enumerate(fresh)}
        by_text = (self._targets[template] for template in templates)
        return [torch.stack(rows) for rows in zip(*by_text, strict=True)]


class Labelling(Goal):
    """Each step puts some terms into templates of each label, and asks for a clear margin.

    The terms and templates with the largest loss so far are drawn most often.
    """

    def __init__(
        self, fitting: Fitting, offsets: torch.Tensor, random: np.random.Generator
    ) -> None:
        super().__init__(fitting, offsets, random)
        names = sorted({name for labels in fitting.labels.values() for name in labels})
        classifier = cast(Classifier, self.readout.prompts)
        self._outputs = {name: classifier.output_of(name) for name in names}
        by_labels: dict[tuple[bool, ...], list[str]] = {}
        for template in fitting.grid.templates:
            by_labels.setdefault((*fitting.labels[template].values(),), []).append(template)
        self._by_labels = cycle(by_labels.values())
        # These are running means. They start high, so that everything is tried early.
        self._losses = np.full(len(self.terms.terms), _MOST_NEED)
        self._template_losses = dict.fromkeys(fitting.grid.templates, _MOST_NEED)

    def loss(self, batch: np.ndarray) -> torch.Tensor:
        needs, count = self._losses[batch] + _LEAST_NEED, min(_LABELLED_TERMS, len(batch))
        places = self.random.choice(batch, count, replace=False, p=needs / needs.sum())
        pairs = [
            *zip(self._drawn(2 * count), map(self._written, np.repeat(places, 2)), strict=True)
        ]
        logits = self._logits(self.readout.prompts, pairs)
        labels = [[self.fitting.labels[text][name] for name in self._outputs] for text, _ in pairs]
        applies = torch.tensor(labels, device=logits.device)
        short = torch.where(applies, _LOGITS_ABOVE - logits, logits - _LOGITS_BELOW).relu()
        # Huber's loss, since no row can rescue a sentence that the model is far from understanding.
        losses = torch.nn.functional.huber_loss(short, torch.zeros_like(short), reduction="none")
        new = torch.where(applies, _NEW_MISS, _NEW_FALSE_ALARM)
        old = torch.where(applies, _OLD_MISS, _OLD_FALSE_ALARM)
        weights = torch.where(self._was_right(pairs, applies, short), new, old)
        by_pair = (weights * losses).mean(1)
        for (template, _), loss in zip(pairs, by_pair.tolist(), strict=True):
            self._template_losses[template] += 0.4 * (loss - self._template_losses[template])
        by_term = by_pair.view(count, 2).mean(1)
        self._losses[places] += 0.2 * (by_term.detach().cpu().numpy() - self._losses[places])
        return by_term.mean()

    def left(self) -> float:
        return float(self._losses.mean())

    def shift(self, pairs: Pairs) -> torch.Tensor:
        with without(self.offsets):
            before = self._logits(self.fitting.unedited, pairs).sigmoid()
        change = self._logits(self.readout.prompts, pairs).sigmoid() - before
        change = change.relu() if are_flags(self.fitting.labels) else change
        return (change / _CHANCE_THAT_MATTERS).square().mean()

    def _was_right(self, pairs: Pairs, applies: torch.Tensor, short: torch.Tensor) -> torch.Tensor:
        """Ask the unedited model only about the sentences that are far from their margin."""
        was_right = torch.ones_like(applies)
        if doubtful := (short > 1).any(1).nonzero().ravel().tolist():
            with without(self.offsets):
                before = self._logits(self.fitting.unedited, [pairs[place] for place in doubtful])
            was_right[doubtful] = (before > 0) == applies[doubtful]
        return was_right

    def _logits(self, prompts: Prompts, pairs: Pairs) -> torch.Tensor:
        queries = [prompt.query for prompt in prompts.encode(pairs)]
        (scores,) = self.readout.in_parts(lambda part: [self.readout.scores(part)], queries)
        return torch.stack([output.value(scores) for output in self._outputs.values()], 1)

    def _drawn(self, count: int) -> list[str]:
        """Take turns between the labels, so that a rare one counts as much as a common one."""
        drawn = []
        for templates in islice(self._by_labels, count):
            needs = np.array([self._template_losses[text] for text in templates]).clip(
                0, _MOST_NEED
            )
            needs += _LEAST_NEED
            drawn.append(templates[self.random.choice(len(templates), p=needs / needs.sum())])
        return drawn


def goal_for(fitting: Fitting, offsets: torch.Tensor, random: np.random.Generator) -> Goal:
    kind = Labelling if fitting.labels else Ignoring if fitting.ignoring else Equalising
    return kind(fitting, offsets, random)
