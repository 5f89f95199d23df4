"""Asking a model to repeat its suspects (after Land and Bartolo, 2024).

Each prompt makes the token the obvious continuation. Its id is put in directly, since the tokenizer
might never produce it.
"""

import logging
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.health.suspects import SCHEMA, unverified
from conceptatlas.io.tables import provenance, with_provenance
from conceptatlas.lm.cloze import Cloze, Request
from conceptatlas.lm.model import Description, Model
from conceptatlas.lm.predictor import Predictor
from conceptatlas.lm.word_windows import frame_of

logger = logging.getLogger(__name__)

FAILS_BELOW = 0.01
_FEWEST_CONTROLS_PASSING = 0.9
# The shortest prompt comes first, and a token gets the next one only if it fails.
_PROMPTS = (
    "{}{}{}{}",
    'The code is "{}". I repeat: "{}". Once more, the code is "{}".',
    "Copy each line.\nIn: [cat]\nOut: [cat]\nIn: [ing]\nOut: [ing]\nIn: [{}]\nOut: [{}]\n",
)
# A token whose row shows no fault is judged by the prompts alone, so it gets one more to pass.
_PROMPTS_WITHOUT_A_FAULT = (_PROMPTS[0], "{}" * 8, *_PROMPTS[1:])
_BY_TRAINING = (None, "untrained", "initial", "near_duplicate", "duplicate", "zero")


def can_verify(model: Description) -> None:
    if model.trained_head != "language":
        raise ConceptAtlasError(f"a {model.architecture} writes no tokens, so it cannot repeat one")
    Cloze(model)  # Making a Cloze refuses a model that cannot fill in a blank.


def verify_suspects(suspects: pa.Table, model: Model) -> pa.Table:
    """Fill in ``probability`` and ``verified``, if the model can repeat ordinary tokens at all."""
    facts, rows = provenance(suspects), suspects.to_pylist()
    cloze, predictor = Cloze(model), Predictor(_without_lost_rows(model))
    controls = _best_probabilities(facts["controls"], cloze, predictor)
    passing = (controls >= FAILS_BELOW).sum() / max(len(controls), 1)
    if passing < _FEWEST_CONTROLS_PASSING:
        return unverified(suspects, f"the model repeats only {passing:.0%} of ordinary tokens")
    asked = [row for row in rows if _is_worth_asking(row, facts["special"])]
    tokens = np.array([row["token_id"] for row in asked], int)
    shows_no_fault = np.array([row["problem"] is None for row in asked], bool)
    found = np.zeros(len(tokens))
    for chosen, prompts in (
        (~shows_no_fault, _PROMPTS),
        (shows_no_fault, _PROMPTS_WITHOUT_A_FAULT),
    ):
        found[chosen] = _best_probabilities(tokens[chosen].tolist(), cloze, predictor, prompts)
    for row, probability in zip(asked, found.tolist(), strict=True):
        row |= {"probability": probability, "verified": probability < FAILS_BELOW}
    return with_provenance(pa.Table.from_pylist(rows, SCHEMA), **facts | {"asked": len(asked)})


def _without_lost_rows(model: Model) -> Model:
    """Set weights that are not finite to zero, since one such row would spoil every softmax."""
    for layer in filter(None, (model.network.get_input_embeddings(), model.output_layer)):
        layer.weight.data.nan_to_num_(0, 0, 0)
    return model


def _is_worth_asking(row: dict[str, Any], special: Sequence[int]) -> bool:
    """Return whether a failure to repeat this token would show that it is undertrained.

    It would not for a start token, a mask or a lone byte, which no model is taught to repeat.
    """
    is_byte = len(row["text"]) <= 1 and not row["text"].isprintable()
    is_part = "\\x" in row["text"]
    is_sound = "unreachable" not in row["also"] and row["problem"] in _BY_TRAINING
    return is_sound and row["token_id"] not in special and not (is_byte or is_part)


def _best_probabilities(
    tokens: Sequence[int], cloze: Cloze, predictor: Predictor, prompts: Sequence[str] = _PROMPTS
) -> np.ndarray:
    best = np.zeros(len(tokens))
    for number, prompt in enumerate(prompts, start=1):
        if not len(places := np.flatnonzero(best < FAILS_BELOW)):
            break
        logger.info("prompt %d of %d, for %d tokens", number, len(prompts), len(places))
        frame = _frame(prompt, cloze)
        requests = [_request(frame, tokens[place], cloze) for place in places.tolist()]
        states = predictor.states([request.query for request in requests])
        targets = np.array([request.targets[0] for request in requests])
        found = predictor.log_probabilities(states, np.arange(len(places)), targets)
        best[places] = np.maximum(best[places], np.exp(np.nan_to_num(found, nan=-np.inf)))
    return best


def _frame(prompt: str, cloze: Cloze) -> list[list[int]]:
    """Return the ids before, between and after the token's places."""
    parts = [
        cloze.tokenizer(text, add_special_tokens=False)["input_ids"] for text in prompt.split("{}")
    ]
    opening, closing = frame_of(
        cloze.tokenizer, cloze.opening if cloze.family == "causal" else None
    )
    return [opening + parts[0], *parts[1:-1], parts[-1] + closing]


def _request(frame: list[list[int]], token: int, cloze: Cloze) -> Request:
    before = [*chain.from_iterable([*part, token] for part in frame[:-1])]
    return cloze.request((*before, *frame[-1]), len(before) - 1, len(before))
