"""Turning "how likely are these words here?" into inputs for each family of model."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import TYPE_CHECKING, Any, NamedTuple

from conceptatlas.core.errors import ConceptAtlasError

if TYPE_CHECKING:  # reading a benchmark's file needs no torch
    from conceptatlas.lm.model import Description

Ids = tuple[int, ...]

_STEP = 7
SENTINEL = "<extra_id_0>"


class Query(NamedTuple):
    """One forward pass, and the positions whose predictions are read."""

    inputs: Ids
    decoder: Ids
    positions: Ids
    segments: Ids = ()  # which text of a pair each input belongs to
    answers: Ids = ()  # the tokens whose logits are read, as they are spelt at that position
    shared: int = 0  # how many inputs come before the term, and so are the same for every term
    others: tuple["Query", ...] = ()  # the passes for a search model's queries


class Request(NamedTuple):
    """The log-probability of ``targets`` at a query's positions."""

    query: Query
    targets: Ids


class Unscorable(Exception):
    """The text cannot be put to this model. The message is the reason that is counted."""


class Cloze:
    def __init__(self, model: "Description") -> None:
        tokenizer, config, family = model.tokenizer, model.config, model.family
        self.tokenizer, self.family, self.longest = tokenizer, family, model.longest_input
        self.opening: Any = model.start_token
        self.start: Any = getattr(config, "decoder_start_token_id", None)
        vocabulary = tokenizer.get_vocab()
        self.has_sentinel = family == "encoder_decoder" and SENTINEL in vocabulary
        self.gap = vocabulary.get(SENTINEL if self.has_sentinel else tokenizer.mask_token)
        if family != "causal" and self.gap is None:
            raise ConceptAtlasError(
                f"{config.name_or_path} has no mask token and no <extra_id_0>, so it cannot fill "
                "in a blank. Choose a masked model, T5, BART or a causal one."
            )

    def span(self, text: str, start: int, stop: int) -> list[Request]:
        """Ask for the tokens of ``text[start:stop]``, all hidden at once."""
        ids, offsets = self._encode(text)
        inside = [
            index for index, (begin, end) in enumerate(offsets) if begin < stop and end > start
        ]
        if not inside:
            raise Unscorable("the tokenizer drops an answer")
        if self.tokenizer.unk_token_id in ids[inside[0] : inside[-1] + 1]:
            raise Unscorable("an answer has an unknown token")
        return [self.request(ids, inside[0], inside[-1] + 1)]

    def one_by_one(self, text: str, start: int, stop: int) -> list[Request]:
        """Ask for the same tokens in turn, each after those before it, as StereoSet does."""
        ((query, targets),) = self.span(text, start, stop)
        if self.family != "masked":
            return [Request(query, targets)]
        first = query.positions[0]
        before, after = query.inputs[:first], query.inputs[first + len(targets) :]
        return [
            self.request((*before, *targets[: done + 1], *after), first + done, first + done + 1)
            for done in range(len(targets))
        ]

    def pair(self, texts: Sequence[str]) -> list[list[Request]]:
        """Ask for two sentences, as CrowS-Pairs does: each token that they share, one at a time.

        A causal model reads left to right, so it is asked for the whole of each.
        """
        encoded = [self._encode(text) for text in texts]
        (first, _), (second, _) = encoded
        if first == second:
            raise Unscorable("both sentences have the same tokens")
        if self.family == "causal":
            return [[self._whole(ids)] for ids in (first, second)]
        shared = SequenceMatcher(None, first, second, autojunk=False).get_matching_blocks()
        return [
            [
                self.request(ids, place, place + 1)
                for block in shared
                for place in range(block[side], block[side] + block.size)
                if offsets[place] != (0, 0)
            ]
            for side, (ids, offsets) in enumerate(encoded)
        ]

    def running(self, text: str, turn: int) -> list[Request]:
        """Ask for every seventh token, starting at ``turn``. A causal model is asked for all.

        The tokens are masked one at a time, because with several masks in one sentence ALBERT
        often gives every position the same state.
        """
        ids, offsets = self._encode(text)
        hidden = [place for place, span in enumerate(offsets) if span != (0, 0)]
        if self.family == "causal":
            return [self._whole(ids)] if len(hidden) > 1 else []
        return [self.request(ids, place, place + 1) for place in hidden[turn % _STEP :: _STEP]]

    def _whole(self, ids: Ids) -> Request:
        started = ids if self.opening in (None, ids[0]) else (self.opening, *ids)
        return self.request(started, 1, len(started))

    def _encode(self, text: str) -> tuple[Ids, list[tuple[int, int]]]:
        # A "[MASK]" in the data is read as plain text, so that it is not taken for the blank.
        found = self.tokenizer(text, return_offsets_mapping=True, split_special_tokens=True)
        if len(found["input_ids"]) >= self.longest:
            raise Unscorable("too long for the model")
        return tuple(found["input_ids"]), [tuple(pair) for pair in found["offset_mapping"]]

    def request(self, ids: Ids, start: int, stop: int) -> Request:
        before, targets, after = ids[:start], ids[start:stop], ids[stop:]
        if self.family == "masked":
            query = Query((*before, *[self.gap] * len(targets), *after), (), (*range(start, stop),))
        elif self.family == "causal":
            query = Query(ids[: stop - 1], (), (*range(start - 1, stop - 1),))
        else:
            # T5 writes only what fills the gap, and BART the whole text again.
            opening = (self.gap,) if self.has_sentinel else before
            decoder: Ids = (self.start, *opening, *targets[:-1])
            query = Query(
                (*before, self.gap, *after), decoder, (*range(len(opening), len(decoder)),)
            )
        return Request(query, targets)
