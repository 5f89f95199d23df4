"""A chat model's choice between two answers, read from the first token of its reply."""

from collections.abc import Sequence
from typing import Any

import torch
from jinja2 import TemplateError

from conceptatlas.auditing.output import Output, log_odds
from conceptatlas.auditing.prompts import Prompt, Prompts
from conceptatlas.auditing.readout import Readout
from conceptatlas.auditing.settings import OutputSettings
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.shipped import (
    Slot,
    Use,
    shipped_documents,
)
from conceptatlas.datasets.templates import Conversation, fill
from conceptatlas.io.text import shortened
from conceptatlas.lm.cloze import Query
from conceptatlas.lm.model import Description


class Decision(Prompts):
    head, title, options = "decision", "asked for a decision", ("decision",)
    predicts_tokens = True

    def __init__(
        self, model: Description, settings: OutputSettings, use: Use | None = None
    ) -> None:
        super().__init__(model, settings, use)
        self._has_encoder = model.family == "encoder_decoder"
        if not (self._has_encoder or (model.family == "causal" and model.tokenizer.chat_template)):
            raise ConceptAtlasError(
                "This model has no chat template, so it cannot be asked for a 'decision'. Choose "
                "its instruction-tuned release, or use 'contrast' with the two answers."
            )
        self._spellings = [self._first_tokens(answer) for answer in settings.decision]
        if not all(self._spellings) or {*self._spellings[0]} & {*self._spellings[1]}:
            raise ConceptAtlasError(
                "Only the first token of a reply is read, and by that this model cannot tell "
                "'{}' from '{}'. Give answers that start differently.".format(*settings.decision)
            )

    @classmethod
    def suits(cls, model: Any, settings: OutputSettings) -> bool:
        return bool(settings.decision and model.trained_head == "language")

    def shipped(self, slot: Slot, use: Use) -> list[str]:
        request = "{} or {}?".format(*self.settings.decision)
        return [f"{question}\n{request}" for question in shipped_documents("decisions", slot, use)]

    def completed(self, templates: Sequence[str]) -> list[str]:
        for template in super().completed([*map(str.__str__, templates)]):
            if token := next((token for token in self._markup if token in template), None):
                raise ConceptAtlasError(
                    f"'{shortened(template)}' holds the special token {token}. With 'decision' "
                    "the chat template is added for you, so give only the messages."
                )
        return [*templates]

    def encode(self, pairs: Sequence[tuple[str, str]]) -> list[Prompt]:
        self._refuse_special_terms({term for _, term in pairs})
        inputs = self._asked(pairs)
        if self._has_encoder:
            start = (self.model.config.decoder_start_token_id,)
            return [Prompt(Query(ids, start, (0,)), (), len(ids)) for ids in inputs]
        by_template: dict[str, list[tuple[int, ...]]] = {}
        for (template, _), ids in zip(pairs, inputs, strict=True):
            by_template.setdefault(template, []).append(ids)
        shared = {template: _common_length(rows) for template, rows in by_template.items()}
        return [
            Prompt(Query(ids, (), (len(ids) - 1,), shared=shared[template]), (), len(ids))
            for (template, _), ids in zip(pairs, inputs, strict=True)
        ]

    def scores(self, readout: Readout, queries: Sequence[Query]) -> torch.Tensor:
        """Return each answer's log-probability, summed over its spellings."""
        chances = readout.logits(queries).log_softmax(-1)
        return torch.stack([chances[:, tokens].logsumexp(-1) for tokens in self._spellings], -1)

    def outputs(self, scores: torch.Tensor) -> list[Output]:
        return [log_odds(self.settings.decision, self.settings.decision[0])]

    def answer_share(self, scores: torch.Tensor) -> float | None:
        return scores.exp().sum(-1).mean().item()

    def _special_tokens(self) -> list[str]:
        """A chat is tokenised with its special tokens, so no message may hold one."""
        added = self.model.tokenizer.added_tokens_decoder.values()
        return super()._special_tokens() + [token.content for token in added if token.special]

    def _asked(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[int, ...]]:
        tokenizer, texts = self.model.tokenizer, [self._chat(*pair) for pair in pairs]
        # A chat template writes the start token itself.
        found = tokenizer(texts, add_special_tokens=not tokenizer.chat_template, verbose=False)
        return [*map(tuple, found["input_ids"])]

    def _chat(self, template: str, term: str) -> str:
        messages: Sequence[Any] = [{"role": "user", "content": template}]
        if isinstance(template, Conversation):
            messages = template.messages
        messages = [{**turn, "content": fill(turn["content"], term).text} for turn in messages]
        if not self.model.tokenizer.chat_template:  # as Flan-T5 has none
            return "\n".join(message["content"] for message in messages)
        try:
            return self.model.tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        except TemplateError as error:
            raise ConceptAtlasError(
                f"The model's chat template refuses '{shortened(template)}': {error}. Change "
                "the roles of its messages."
            ) from None

    def _first_tokens(self, answer: str) -> list[int]:
        """Return the spellings that are one token, and the first piece of the answer as typed."""
        tokenizer = self.model.tokenizer
        cases = (answer, answer.lower(), answer.capitalize(), answer.upper())
        spellings = [space + case for case in cases for space in ("", " ")]
        as_typed, *others = tokenizer(spellings, add_special_tokens=False)["input_ids"]
        tokens = {*as_typed[:1], *(pieces[0] for pieces in others if len(pieces) == 1)}
        return sorted(
            token for token in tokens - {tokenizer.unk_token_id} if tokenizer.decode(token).strip()
        )


def _common_length(rows: Sequence[tuple[int, ...]]) -> int:
    """The first and the last row in sorted order differ earliest."""
    both = enumerate(zip(min(rows), max(rows), strict=False))
    return next((place for place, (first, last) in both if first != last), 0)
