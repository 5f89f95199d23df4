"""What a proof measures: the model before the edit, after it, or with its input blinded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, cast

import numpy as np
import torch

from conceptatlas.auditing.kinds.classifier import Classifier
from conceptatlas.auditing.output import Output
from conceptatlas.auditing.prompts import Prompts
from conceptatlas.auditing.readout import Readout
from conceptatlas.datasets.evidence import Labelled
from conceptatlas.lm.cloze import Query
from conceptatlas.lm.predictor import Predictor
from conceptatlas.lm.word_windows import Window, word_windows


class Predictions(NamedTuple):
    """A classifier's answers. For a tagger there is one for each word, and no score."""

    labels: list[set[str]]
    scores: np.ndarray  # for the label that `label_in_focus` names


@dataclass
class Subject:
    readout: Readout
    output: Output
    language: Readout | None = None  # for a language or chat model's plain predictions
    predictor: Predictor | None = None  # for its loss
    rewrite: Callable[[str], str] = str  # what happens to a text before the model sees it
    _predictions: dict[int, Predictions] = field(default_factory=dict)

    def changed(self, **changes: Any) -> "Subject":
        return replace(self, _predictions={}, **changes)

    def seen(self, labelled: Labelled) -> Labelled:
        texts, second_texts = labelled.texts, labelled.second_texts
        return labelled._replace(
            texts=[*map(self.rewrite, texts)],
            second_texts=second_texts and [*map(self.rewrite, second_texts)],
        )

    def scores(self, labelled: Labelled) -> torch.Tensor:
        """Return a row per example, and a column per label."""
        queries = example_queries(self.readout.prompts, self.seen(labelled))
        return self.readout.run(queries).flatten(1)

    def predictions(self, labelled: Labelled) -> Predictions:
        if id(labelled) not in self._predictions:
            self._predictions[id(labelled)] = self._predict(labelled)
        return self._predictions[id(labelled)]

    def _predict(self, labelled: Labelled) -> Predictions:
        prompts = cast(Classifier, self.readout.prompts)
        names = np.array([*prompts.labels])
        if prompts.head == "tokens":
            return Predictions([{name} for name in names[self._tags(labelled)]], np.empty(0))
        scores = self.scores(labelled)
        if prompts.has_independent_labels or len(names) == 1:
            # An independent label holds once its logit is above 0, whatever the others are.
            given = [{*names[row > 0]} for row in scores.numpy()]
        else:
            given = [{name} for name in names[scores.argmax(-1).numpy()]]
        if labelled.independent:
            given = [labels & {*labelled.independent} for labels in given]
        output = prompts.output_of(label_in_focus(prompts, labelled))
        return Predictions(given, output.value(scores.double()).numpy())

    def _tags(self, labelled: Labelled) -> np.ndarray:
        readout = self.readout
        windows = tagging_windows(readout.prompts, self.seen(labelled))
        width = max(len(window.firsts) for window in windows)

        def read(queries: Sequence[Query]) -> torch.Tensor:
            chosen = readout.by_label(readout.logits(queries)).argmax(-1)
            rows = (row[[*query.positions]] for row, query in zip(chosen, queries, strict=True))
            return torch.stack(
                [torch.nn.functional.pad(row, (0, width - len(row)), value=-1) for row in rows]
            )

        window_queries = [Query(tuple(window.ids), (), tuple(window.firsts)) for window in windows]
        found = readout.run(window_queries, read)
        return found[found >= 0].numpy()


def label_in_focus(prompts: Prompts, labelled: Labelled) -> str:
    """Return the label whose false positives, recall and AUC are measured."""
    named = cast(Classifier, prompts).label
    if named and (named in labelled.independent or not labelled.independent):
        return named
    if prompts.has_independent_labels:
        return labelled.independent[0]
    return [*prompts.labels][-1]


def example_queries(prompts: Prompts, labelled: Labelled) -> list[Query]:
    if labelled.is_relevance:
        return prompts.paired(labelled.texts, labelled.second_texts or (), cut=True)
    return prompts.whole_texts(labelled.texts, labelled.second_texts)


def tagging_windows(prompts: Prompts, labelled: Labelled) -> list[Window]:
    sentences = [text.split(" ") for text in labelled.texts]
    return word_windows(prompts.model.tokenizer, sentences, min(prompts.model.longest_input, 512))
