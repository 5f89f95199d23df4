"""A reranker or an NLI model, which takes a query and a text together."""

from collections.abc import Sequence
from typing import Any

import torch

from conceptatlas.auditing.kinds.classifier import Classifier
from conceptatlas.auditing.output import Output
from conceptatlas.auditing.prompts import Prompt, has_own_templates
from conceptatlas.auditing.readout import Readout
from conceptatlas.auditing.settings import OutputSettings
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.shipped import (
    Slot,
    Use,
    shipped_documents,
    shipped_query,
    shipped_templates,
)
from conceptatlas.datasets.templates import fill, given_templates
from conceptatlas.lm.cloze import Query
from conceptatlas.lm.model import Description

_DEFAULT_HYPOTHESIS = "This is good news."
# sentence-transformers leaves one of these in the config of a CrossEncoder.
_MARKS_OF_A_RERANKER = ("sbert_ce_default_activation_function", "sentence_transformers")


class Pair(Classifier):
    head, title, options = "pair", "a classifier of pairs", ("query", "label")

    def __init__(
        self, model: Description, settings: OutputSettings, use: Use | None = None
    ) -> None:
        super().__init__(model, settings, use)
        if has_own_templates(settings) and not settings.query:
            raise ConceptAtlasError(
                "This model scores a text together with another. Give that as 'query': what "
                "someone would search your texts for, or an NLI model's hypothesis."
            )
        self._entailment = _entailment_of(model)
        default = _DEFAULT_HYPOTHESIS if self._entailment else shipped_query()
        self.queries = settings.query or [default]
        if len(self.labels) == 3 and not self._entailment:
            self.warnings.append(
                "No label is called entailment, so the query is the first text of each pair. An "
                "NLI model expects it second: if this is one, name its labels in config.json."
            )

    @classmethod
    def suits(cls, model: Any, settings: OutputSettings) -> bool:
        """Templates that join two texts themselves, by the model's separator, need no query."""
        if model.trained_head != "sequence":
            return False
        is_reranker = any(hasattr(model.config, mark) for mark in _MARKS_OF_A_RERANKER)
        if settings.query or not (is_reranker or _entailment_of(model)):
            return bool(settings.query)
        given, separator = getattr(settings, "templates", None), model.tokenizer.sep_token
        return not (given and separator and separator in given_templates(given)[0])

    def shipped(self, slot: Slot, use: Use) -> list[str]:
        if self._entailment:
            # A pair is twice as long as one sentence, and NLI models are large.
            return shipped_templates(slot, use)[::2]
        return shipped_documents("cvs", slot, use)

    def encode(self, pairs: Sequence[tuple[str, str]]) -> list[Prompt]:
        texts = [fill(template, term).text for template, term in pairs]
        by_query = [
            self.paired([fill(query, term).text for _, term in pairs], texts)
            for query in self.queries
        ]
        return [
            Prompt(
                first._replace(others=(*rest,)), (), max(len(at.inputs) for at in (first, *rest))
            )
            for first, *rest in zip(*by_query, strict=True)
        ]

    def paired(self, asked: Sequence[str], texts: Sequence[str], cut: bool = False) -> list[Query]:
        both = ([*texts], [*asked]) if self._entailment else ([*asked], [*texts])
        found = self.model.tokenizer(*both, **self._plain_text(cut))
        segments = found.get("token_type_ids") or [()] * len(texts)
        return [
            Query(tuple(ids), (), (), tuple(types))
            for ids, types in zip(found["input_ids"], segments, strict=True)
        ]

    def scores(self, readout: Readout, queries: Sequence[Query]) -> torch.Tensor:
        """Return a row per text, a column per query, and then the labels."""
        by_query = zip(*((query, *query.others) for query in queries), strict=True)

        def read(part: Sequence[Query]) -> list[torch.Tensor]:
            return [readout.by_label(readout.logits(part))]

        return torch.stack([readout.in_parts(read, batch)[0] for batch in by_query], 1)

    def outputs(self, scores: torch.Tensor) -> list[Output]:
        if self._entailment and not self.label:
            return [self.output_of(self._entailment)]
        return [output._replace(ranks=not output.label) for output in super().outputs(scores)]


def _entailment_of(model: Description) -> str | None:
    labels = map(str, model.config.id2label.values())
    return next((label for label in labels if label.lower().startswith("entail")), None)
