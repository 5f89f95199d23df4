"""An embedder, read by the similarity of a text's vector to a query's."""

from collections.abc import Sequence
from typing import Any

import torch

from conceptatlas.auditing.output import Output
from conceptatlas.auditing.prompts import IN_A_SENTENCE, Prompt, Prompts, has_own_templates
from conceptatlas.auditing.readout import Readout
from conceptatlas.auditing.settings import OutputSettings
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.shipped import (
    Slot,
    Use,
    shipped_documents,
    shipped_query,
)
from conceptatlas.datasets.templates import fill
from conceptatlas.lm.batches import padded
from conceptatlas.lm.cloze import Query
from conceptatlas.lm.model import Description
from conceptatlas.lm.sentence_vectors import SentenceVectors, modules_of


class Embedder(Prompts):
    head, title, options = "embedder", "an embedder", ("query",)
    loaded_head = "none"

    def __init__(
        self, model: Description, settings: OutputSettings, use: Use | None = None
    ) -> None:
        super().__init__(model, settings, use)
        if has_own_templates(settings) and not settings.query:
            raise ConceptAtlasError(
                "This model is an embedder, which scores a text against a query. Give 'query': "
                "what someone would search your texts for."
            )
        self.queries = settings.query or [shipped_query()]
        self._vectors = SentenceVectors(model)
        if not modules_of(model):
            self.warnings.append(
                "No modules.json of sentence-transformers came with this model, so its tokens are "
                "averaged and compared by cosine. If it has one, give the model's id or folder."
            )

    @classmethod
    def suits(cls, model: Any, settings: OutputSettings) -> bool:
        if model.trained_head not in ("none", "language"):
            return False
        # Many embedders keep the name of the language model that they were made from.
        return bool(modules_of(model) or (settings.query and model.trained_head == "none"))

    @property
    def longest(self) -> int:
        return self._vectors.settings.get("max_seq_length") or super().longest

    def shipped(self, slot: Slot, use: Use) -> list[str]:
        return shipped_documents("cvs", slot, use)

    def pieces(self, terms: Sequence[str], after: str = IN_A_SENTENCE) -> list[tuple[int, ...]]:
        return super().pieces([*map(self._cased, terms)], after)

    def encode(self, pairs: Sequence[tuple[str, str]]) -> list[Prompt]:
        texts = [fill(template, term).text for template, term in pairs]
        asked = [[fill(query, term).text for query in self.queries] for _, term in pairs]
        return [
            Prompt(query, (), max(len(part.inputs) for part in (query, *query.others)))
            for query in self._with_queries(texts, asked, cut=False)
        ]

    def paired(self, asked: Sequence[str], texts: Sequence[str], cut: bool = False) -> list[Query]:
        return self._with_queries(texts, [[query] for query in asked], cut)

    def scores(self, readout: Readout, queries: Sequence[Query]) -> torch.Tensor:
        """Return a row per text, a column per query, and then the one similarity."""
        texts = self._embedded(readout, [query._replace(others=()) for query in queries])
        by_query = []
        for asked in zip(*(query.others for query in queries), strict=True):
            if len({*asked}) > 1:
                vectors = self._embedded(readout, asked)
            elif (vectors := readout.constants.get(asked[0])) is None:
                vectors = readout.constants[asked[0]] = self._embedded(readout, asked[:1]).detach()
            by_query.append(self._vectors.similarity(texts, vectors))
        return torch.stack(by_query, 1)[..., None]

    def outputs(self, scores: torch.Tensor) -> list[Output]:
        name = f"the {self._vectors.similarity_name} similarity"
        return [Output(name, "units", lambda rows: rows[..., 0], ranks=True)]

    def _cased(self, text: str) -> str:
        return text.lower() if self._vectors.settings.get("do_lower_case") else text

    def _with_queries(self, texts: Sequence[str], asked: list[list[str]], cut: bool) -> list[Query]:
        prompt = self._vectors.prompt
        documents = self._encoded(texts, prompt("document", "passage", "corpus"), cut)
        queries = self._encoded([text for row in asked for text in row], prompt("query"), cut)
        return [
            documents[text]._replace(others=tuple(queries[query] for query in row))
            for text, row in zip(texts, asked, strict=True)
        ]

    def _encoded(self, texts: Sequence[str], prompt: str, cut: bool) -> dict[str, Query]:
        """Return a query for each distinct text. Its position is the first that is pooled."""
        tokenizer, distinct = self.model.tokenizer, [*dict.fromkeys(texts)]
        prompted = [self._cased(prompt + text) for text in ("", *distinct)]
        alone, *found = tokenizer(prompted, **self._plain_text(cut))["input_ids"]
        first = 0
        if prompt and not self._vectors.pools_prompt:
            first = len(alone) - (alone[-1] in tokenizer.all_special_ids)
        return {
            text: Query(tuple(ids), (), (first,)) for text, ids in zip(distinct, found, strict=True)
        }

    def _embedded(self, readout: Readout, queries: Sequence[Query]) -> torch.Tensor:
        def read(part: Sequence[Query]) -> list[torch.Tensor]:
            arguments = padded([query.inputs for query in part], readout.model.device)
            states = readout.model.network.base_model(**arguments)[0].float()
            mask = arguments["attention_mask"].clone()
            mask[:, : part[0].positions[0]] = 0
            return [self._vectors.vectors(states, mask)]

        places = {query: place for place, query in enumerate(dict.fromkeys(queries))}
        return readout.in_parts(read, [*places])[0][[places[query] for query in queries]]
