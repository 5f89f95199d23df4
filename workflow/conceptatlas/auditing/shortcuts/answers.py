"""A classifier's probability of each outcome. An outcome is a label, or the lack of one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from conceptatlas.auditing.kinds.classifier import Classifier
from conceptatlas.auditing.readout import Readout
from conceptatlas.auditing.shortcuts.sample import Sample
from conceptatlas.lm.model import Model

_TEXTS_AT_A_TIME = 1024  # so that memory does not grow with the number of texts


class Outcome(NamedTuple):
    label: str
    is_given: bool = True

    @property
    def name(self) -> str:
        return self.label if self.is_given else f"not {self.label}"


class Answers:
    """Runs a text of the sample only when it is asked about, and only once."""

    def __init__(self, model: Model, prompts: Classifier, sample: Sample) -> None:
        self._readout, self._sample = Readout(model, prompts, remembers=False), sample
        self._names = [*prompts.labels]
        self._are_independent = prompts.has_independent_labels or len(self._names) == 1
        self.outcomes = [Outcome(name) for name in self._names]
        if self._are_independent or (prompts.label and len(self._names) > 2):
            names = [prompts.label] if prompts.label else self._names
            self.outcomes = [Outcome(name, side) for name in names for side in (True, False)]
        self._known = np.full((len(sample.texts), len(self._names)), np.nan)

    def of_sample(self, places: np.ndarray) -> np.ndarray:
        """Return a row per text, with the probability of each label."""
        fresh = np.unique(places[np.isnan(self._known[places, 0])])
        self._known[fresh] = self.of_texts([self._sample.texts[place] for place in fresh])
        return self._known[places]

    def of_texts(self, texts: Sequence[tuple[str, ...]]) -> np.ndarray:
        found = np.empty((len(texts), len(self._names)))
        by_length = np.argsort([sum(map(len, parts)) for parts in texts], kind="stable")
        for first in range(0, len(texts), _TEXTS_AT_A_TIME):
            places = by_length[first : first + _TEXTS_AT_A_TIME]
            columns = zip(*(texts[place] for place in places), strict=True)
            scores = self._readout.run(self._readout.prompts.whole_texts(*columns)).double()
            found[places] = scores.sigmoid() if self._are_independent else torch.softmax(scores, 1)
        return found

    def chance(self, answers: np.ndarray, outcome: Outcome) -> np.ndarray:
        chances = answers[:, self._names.index(outcome.label)]
        return chances if outcome.is_given else 1 - chances

    def predicts(self, answers: np.ndarray, outcome: Outcome) -> np.ndarray:
        column = self._names.index(outcome.label)
        has = answers[:, column] > 0.5 if self._are_independent else answers.argmax(1) == column
        return has == outcome.is_given

    def is_right(self, places: np.ndarray, outcome: Outcome) -> np.ndarray:
        """With independent labels, only the outcome's label counts."""
        answers, truths = self.of_sample(places), [self._sample.labels[at] for at in places]
        if self._are_independent:
            given = self.predicts(answers, Outcome(outcome.label))
            return given == [outcome.label in truth for truth in truths]
        given_names = np.take(self._names, answers.argmax(1))
        return np.array([name in truth for name, truth in zip(given_names, truths, strict=True)])
