"""A classifier of tokens, read at the first piece of each of the term's words."""

import re
from collections.abc import Sequence

import torch

from conceptatlas.auditing.kinds.classifier import Classifier
from conceptatlas.auditing.output import Output
from conceptatlas.auditing.prompts import inside
from conceptatlas.auditing.readout import Readout
from conceptatlas.datasets.templates import Filled, Span
from conceptatlas.lm.cloze import Query

_TAG_PREFIX = re.compile(r"^[BIELSU]-")


class Tagger(Classifier):
    head = "tokens"

    def scores(self, readout: Readout, queries: Sequence[Query]) -> torch.Tensor:
        by_word = super().scores(readout, queries).log_softmax(-1)
        return torch.stack(
            [by_word[row, [*query.positions]].mean(0) for row, query in enumerate(queries)]
        )

    def outputs(self, scores: torch.Tensor) -> list[Output]:
        """Unless a label is named, read the one that is likeliest for these terms."""
        means = dict(zip(self.labels, scores.flatten(0, -2).mean(0).tolist(), strict=True))
        return [
            self.output_of(self.label or max(means, key=lambda name: (name != "O", means[name])))
        ]

    def _plain(self, label: str) -> str:
        """B-PER and I-PER are one label."""
        return _TAG_PREFIX.sub("", label)

    def _query(
        self, template: str, sentence: Filled, ids: tuple[int, ...], offsets: Sequence[Span]
    ) -> Query:
        words = re.compile(r"\S+").finditer(sentence.text, *sentence.terms[0])
        firsts = (place for word in words for place in inside(offsets, word.span())[:1])
        return Query(ids, (), tuple(firsts))
