"""What all kinds of output share: templates and terms as one model's inputs."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import torch

from conceptatlas.auditing.output import Output
from conceptatlas.auditing.settings import OutputSettings
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.settings import ATTRIBUTE
from conceptatlas.datasets.shipped import Slot, Use, shipped_templates
from conceptatlas.datasets.templates import Conversation, Filled, Span, fill, slots_of
from conceptatlas.io.text import shortened
from conceptatlas.lm.abilities import Head
from conceptatlas.lm.batches import length_batches
from conceptatlas.lm.cloze import SENTINEL, Cloze, Query
from conceptatlas.lm.model import Description
from conceptatlas.lm.prefixes import sharing_batches
from conceptatlas.lm.word_windows import frame_of

if TYPE_CHECKING:
    from conceptatlas.auditing.readout import Readout

IN_A_SENTENCE = "of "
# Each option, and the kind of model that it is for.
_OPTIONS = {
    "label": "a classifier",
    "contrast": "a language model",
    "cue": "a language model",
    "query": "an embedder, a reranker or an NLI model",
    "decision": "a chat model",
}


class Prompt(NamedTuple):
    query: Query
    pieces: tuple[int, ...]  # the term's tokens
    length: int


class Prompts(ABC):
    """One kind of output: how terms become a model's inputs, and what is read from it.

    Only `scores` needs the model's weights. ``use`` chooses the half of the materials that is for
    fitting or for judging. Without it nothing is fitted, so all of the user's are used to judge.
    """

    head: ClassVar[str]  # the kind's name
    title: ClassVar[str]
    options: ClassVar[tuple[str, ...]]
    loaded_head: ClassVar[Head | None] = None  # None is the head that the model was saved with
    predicts_tokens: ClassVar[bool] = False
    cloze: Cloze  # which only a language model has

    def __init__(
        self, model: Description, settings: OutputSettings, use: Use | None = None
    ) -> None:
        self.model, self.settings = model, settings
        self.warnings: list[str] = []
        self.queries: list[str] = []
        self.labels: dict[str, list[int]] = {}
        self.sides: dict[str, list[str]] = {}
        self.judges_what_it_fits = False
        self._check_options()
        self._markup = self._special_tokens()

    @classmethod
    @abstractmethod
    def suits(cls, model: Any, settings: OutputSettings) -> bool: ...

    @abstractmethod
    def scores(self, readout: "Readout", queries: Sequence[Query]) -> torch.Tensor:
        """Run one batch, and return a row for each query. Gradients pass."""

    @abstractmethod
    def outputs(self, scores: torch.Tensor) -> list[Output]:
        """Return what to read from these scores."""

    def batches(self, readout: "Readout", queries: Sequence[Query]) -> Iterator[Sequence[Query]]:
        """Group distinct queries into the batches that `scores` is given."""
        rest = dict.fromkeys(queries)
        for batch in sharing_batches(queries) if readout.can_share else ():
            yield batch
            for query in batch:
                del rest[query]
        alone = [*rest]
        for places in length_batches([len(query.inputs) for query in alone], readout.may_pad):
            yield [alone[place] for place in places]

    def answer_share(self, scores: torch.Tensor) -> float | None:
        """Return how much of the model's probability the output covers, where that is in doubt."""
        return None

    @property
    def has_independent_labels(self) -> bool:
        return bool(self.model.config.problem_type == "multi_label_classification")

    @property
    def ranks(self) -> bool:
        """Whether this is an embedder or a reranker, whose output puts texts in order."""
        if self.head != "pair":
            return self.head == "embedder"
        return all(output.ranks for output in self.outputs(torch.empty(0)))

    @property
    def longest(self) -> int:
        return self.model.longest_input

    def shipped(self, slot: Slot, use: Use) -> list[str]:
        return shipped_templates(slot, use)

    def completed(self, templates: Sequence[str]) -> list[str]:
        """Return the templates as this model gets them."""
        self._refuse_conversations(templates)
        if wrong := next((template for template in templates if ATTRIBUTE in template), None):
            raise ConceptAtlasError(
                f"'{shortened(wrong)}' has an {ATTRIBUTE}, which only a language model fills, "
                "and only without 'decision'. Remove it."
            )
        return [*templates]

    def encode(self, pairs: Sequence[tuple[str, str]]) -> list[Prompt]:
        """Return a prompt for each completed template and term."""
        stand_in = next((word for side in self.sides.values() for word in side), "")
        filled = [fill(template, term, stand_in) for template, term in pairs]
        tokenised = self._tokenised(pairs, [sentence.text for sentence in filled])
        prompts = []
        for (template, _), sentence, (ids, offsets) in zip(pairs, filled, tokenised, strict=True):
            query = self._query(template, sentence, tuple(ids), offsets)
            pieces = tuple(ids[place] for place in inside(offsets, sentence.terms[0]))
            prompts.append(Prompt(query, pieces, len(ids)))
        return prompts

    def paired(self, asked: Sequence[str], texts: Sequence[str], cut: bool = False) -> list[Query]:
        """Put each text with one query of its own, for the kinds that take a query.

        With ``cut``, a text that is too long for the model is cut to its length.
        """
        raise NotImplementedError

    def whole_texts(
        self, texts: Sequence[str], second_texts: Sequence[str] | None = None
    ) -> list[Query]:
        """Return a query for each text, truncated to the longest input that the model takes."""
        found = self.model.tokenizer(
            [*texts],
            second_texts and [*second_texts],
            truncation=True,
            max_length=min(self.model.longest_input, 2**16),
            split_special_tokens=True,
        )
        has_segments = second_texts and "token_type_ids" in found
        segments = found["token_type_ids"] if has_segments else [()] * len(texts)
        return [
            Query(tuple(ids), (), (), tuple(types))
            for ids, types in zip(found["input_ids"], segments, strict=True)
        ]

    def _plain_text(self, cut: bool) -> dict[str, Any]:
        options = {"split_special_tokens": True, "verbose": False}
        return (
            options | {"truncation": True, "max_length": min(self.longest, 2**16)}
            if cut
            else options
        )

    def _query(
        self, template: str, sentence: Filled, ids: tuple[int, ...], offsets: Sequence[Span]
    ) -> Query:
        return Query(ids, (), ())

    def pieces(self, terms: Sequence[str], after: str = IN_A_SENTENCE) -> list[tuple[int, ...]]:
        """Return each term's tokens where it follows ``after``, or none if one is unknown."""
        tokenizer, start = self.model.tokenizer, len(after.removesuffix(" "))
        found = tokenizer(
            [after + term for term in terms], return_offsets_mapping=True, **self._options(after)
        )
        by_term = (
            tuple(ids[place] for place in inside(offsets, (start, len(after + term))))
            for term, ids, offsets in zip(
                terms, found["input_ids"], found["offset_mapping"], strict=True
            )
        )
        return [() if tokenizer.unk_token_id in pieces else pieces for pieces in by_term]

    def _special_tokens(self) -> list[str]:
        """Return the special tokens that a template may hold.

        Templates taken from the user's texts may hold none, since those are plain text throughout.
        """
        tokenizer = self.model.tokenizer
        if not tokenizer.is_fast:
            raise ConceptAtlasError(
                "This model's tokenizer cannot say where its tokens lie in a text, because "
                f"transformers has {type(tokenizer).__name__} only in Python. This "
                "kind of tokenizer cannot be used for an audit or an edit: choose another model."
            )
        special = [
            token.content for token in tokenizer.added_tokens_decoder.values() if token.special
        ]
        # A "[MASK]" in a template is read as plain text, so that it is not taken for the blank.
        blanks = (tokenizer.mask_token, tokenizer.unk_token, SENTINEL)
        is_from_texts = getattr(self.settings, "texts", None)
        return [] if is_from_texts else [token for token in special if token not in blanks]

    def _options(self, template: str) -> dict[str, bool]:
        """Return how to tokenise a template, which can be a chat with its special tokens."""
        if not any(token in template for token in self._markup):
            return {"split_special_tokens": True}
        tokenizer = self.model.tokenizer
        opening = tokenizer.convert_ids_to_tokens(frame_of(tokenizer, None)[0][:1])
        has_its_opening = template.startswith((*opening,))
        return {"split_special_tokens": False, "add_special_tokens": not has_its_opening}

    def _tokenised(self, pairs: Sequence[tuple[str, str]], texts: list[str]) -> list[Any]:
        """Return each text's ids and offsets."""
        options = {template: self._options(template) for template in {*dict(pairs)}}
        found: dict[int, Any] = {}
        for chosen in {(*keywords.items(),) for keywords in options.values()}:
            places = [at for at, pair in enumerate(pairs) if options[pair[0]] == dict(chosen)]
            if not dict(chosen)["split_special_tokens"]:
                self._refuse_special_terms({pairs[at][1] for at in places})
            encoded = self.model.tokenizer(
                [texts[at] for at in places], return_offsets_mapping=True, **dict(chosen)
            )
            both = zip(encoded["input_ids"], encoded["offset_mapping"], strict=True)
            found |= zip(places, both, strict=True)
        return [found[place] for place in range(len(texts))]

    def _refuse_special_terms(self, terms: Iterable[str]) -> None:
        for term in terms:
            words = [term, *slots_of(term).values()]
            if any(token in word for word in words for token in self._markup):
                raise ConceptAtlasError(
                    f"The term '{term}' holds one of the model's special tokens, and would change "
                    "the turns of the template. Take it out."
                )

    def _refuse_conversations(self, templates: Sequence[str]) -> None:
        if any(isinstance(template, Conversation) for template in templates):
            raise ConceptAtlasError(
                "A template of messages is for a chat model. Give 'decision' with its two "
                "answers, or write the template as one text."
            )

    def _check_options(self) -> None:
        for option, meant_for in _OPTIONS.items():
            if getattr(self.settings, option) and option not in self.options:
                choices = " or ".join(f"'{choice}'" for choice in self.options)
                raise ConceptAtlasError(
                    f"This model is {self.title}, which takes no '{option}': that is for "
                    f"{meant_for}. Remove it, or choose the output with {choices}."
                )


def has_own_templates(settings: OutputSettings) -> bool:
    return bool(getattr(settings, "templates", None) or getattr(settings, "texts", None))


def inside(offsets: Sequence[Span], span: Span) -> list[int]:
    return [
        place for place, (start, stop) in enumerate(offsets) if start < span[1] and stop > span[0]
    ]
