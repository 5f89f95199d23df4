"""Which rows an edit of some terms changes, and which other words that touches.

A classifier gives a term a token of its own if it has several pieces, or shares its one. A language
model would have to learn to write that token, so there the term's rarest pieces change.
"""

import copy
import logging
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import torch
from transformers import AddedToken

from conceptatlas.auditing.prompts import Prompts
from conceptatlas.datasets.lexicon import common_words, frequency, is_ordinary, without_article
from conceptatlas.datasets.terms import TermSet
from conceptatlas.editing.selection import announce
from conceptatlas.io.tables import provenance, with_provenance
from conceptatlas.io.text import first_few
from conceptatlas.lm.model import Model

logger = logging.getLogger(__name__)

Users = dict[int, dict[str, float]]

_COMMON_WORDS, _MOST_TOUCHED = 60_000, 8
_SHARE_AT_THE_START = 0.05  # of a word's uses, about those with no space before them
_SCHEMA = pa.schema(
    {"term": pa.string(), "group": pa.string(), "token_id": pa.int64(), "token": pa.string()}
    | {"is_new": pa.bool_(), "is_ordinary": pa.bool_(), "touches": pa.list_(pa.string())}
)


def choose_rows(prompts: Prompts, terms: TermSet) -> pa.Table:
    """Return a row per token, with the first term that chose it. No weight is needed."""
    names, known = [*map(without_article, terms.terms)], len(prompts.model.tokenizer)
    is_uncased = len({*prompts.pieces(["the", "The"])}) == 1
    users = _users(prompts, _other_words(names, is_uncased))
    own = {} if prompts.head == "language" else _own_tokens(prompts, names, users, is_uncased)
    after = with_own_tokens(prompts, {"own_tokens": own, "is_uncased": is_uncased})
    words = {name: 10 ** (frequency(name) - 9) for name in names}
    for piece, terms_with_it in _users(after, words).items():
        users[piece] |= terms_with_it
    rows: dict[int, dict[str, Any]] = {}
    for name, term, group, *forms in zip(
        names, terms.terms, terms.groups, *_forms(after, names), strict=True
    ):
        burden = {
            piece: sum(share for word, share in users[piece].items() if word != name)
            for form in forms
            for piece in form
        }
        mostly_its_own = [piece for piece in burden if burden[piece] < words[name]]
        for piece in (min(forms[0], key=burden.__getitem__), *mostly_its_own):
            others = sorted(
                users[piece].keys() - {*names}, key=lambda word: (-users[piece][word], word)
            )
            row = {"term": term, "group": group, "token_id": piece, "is_new": piece >= known}
            row |= {"token": after.model.tokenizer.convert_ids_to_tokens(piece)}
            rows.setdefault(
                piece, row | {"is_ordinary": is_ordinary(name), "touches": others[:_MOST_TOUCHED]}
            )
    table = pa.Table.from_pylist([*rows.values()], _SCHEMA)
    warnings = _warnings(table, names, prompts)
    announce(table["token"].to_pylist())
    for warning in warnings:
        logger.warning("%s", warning)
    return with_provenance(table, own_tokens=own, is_uncased=is_uncased, warnings=warnings)


def touched_words(tokens: pa.Table) -> list[str]:
    return list(dict.fromkeys(word for words in tokens["touches"].to_pylist() for word in words))


def with_own_tokens(prompts: Prompts, facts: dict[str, Any]) -> Prompts:
    """Return the prompts as the edited model's tokenizer will make them."""
    after = copy.copy(prompts)
    after.model = copy.copy(prompts.model)
    after.model.tokenizer = _grown_tokenizer(prompts.model.tokenizer, facts)
    return after


def grow(model: Model, tokens: pa.Table) -> None:
    """Add the new tokens. Each row starts as the mean of the pieces that it replaces."""
    facts, known = provenance(tokens), len(model.tokenizer)
    model.tokenizer = _grown_tokenizer(model.tokenizer, facts)
    if len(model.tokenizer) > max(known, len(model.table)):
        model.network.resize_token_embeddings(len(model.tokenizer), mean_resizing=False)
    with torch.no_grad():
        for word, pieces in facts["own_tokens"].items():
            *_, token = model.tokenizer(word, add_special_tokens=False)["input_ids"]
            if token >= known:
                # Few digits, so that a model of any precision starts from the same row.
                mean = model.table[pieces].cpu().double().mean(0)
                model.table[token] = mean.bfloat16().half().to(model.table)


def _grown_tokenizer(tokenizer: Any, facts: dict[str, Any]) -> Any:
    if not facts["own_tokens"]:
        return tokenizer
    grown, options = copy.deepcopy(tokenizer), {"single_word": True, "lstrip": True}
    words = sorted(facts["own_tokens"])
    grown.add_tokens(
        [AddedToken(word, normalized=facts["is_uncased"], **options) for word in words]
    )
    return grown


def _own_tokens(
    prompts: Prompts, names: Sequence[str], users: Users, is_uncased: bool
) -> dict[str, tuple[int, ...]]:
    """Return each new token with the pieces that it replaces. A tagger gets one for each word."""
    if prompts.head == "tokens":
        names = [word for name in names for word in name.split()]
    vocabulary, found = prompts.model.tokenizer.get_vocab(), {}
    for name, inner, first in zip(names, *_forms(prompts, names), strict=True):
        # A tokenizer takes no spelling twice, but an uncased one has room in capitals.
        spelling = name.upper() if is_uncased else name
        is_shared = any(users[piece] for piece in inner) and spelling not in vocabulary
        if len(inner) > 1 or (len(first) > 1 and not name.islower()) or is_shared:
            found[inner] = spelling
    return {spelling: pieces for pieces, spelling in found.items()}


def _users(prompts: Prompts, words: dict[str, float]) -> Users:
    """Return, for each token, the words that hold it and how common each is in that form."""
    users: Users = defaultdict(dict)
    for form, share in zip(_forms(prompts, [*words]), (1, _SHARE_AT_THE_START), strict=True):
        for word, pieces in zip(words, form, strict=True):
            for piece in pieces:
                users[piece].setdefault(word, share * words[word])
    return users


def _forms(prompts: Prompts, words: Sequence[str]) -> list[list[tuple[int, ...]]]:
    """Return the words' pieces inside a sentence, and at the start of a text."""
    tokenizer = prompts.model.tokenizer
    first = tokenizer([*words], add_special_tokens=False, split_special_tokens=True)["input_ids"]
    return [prompts.pieces(words), [*map(tuple, first)]]


def _other_words(names: Sequence[str], is_uncased: bool) -> dict[str, float]:
    """Return common words but the terms as they are written, with their shares of all words."""
    folded = {name.casefold() for name in names}
    words = {
        word if is_uncased or is_ordinary(word) else word.title(): share
        for word, share in common_words(_COMMON_WORDS).items()
        if word not in folded
    }
    if not is_uncased:
        words |= {word.title(): share / 10 for word, share in words.items() if word.islower()}
    return words


def _warnings(tokens: pa.Table, names: Sequence[str], prompts: Prompts) -> list[str]:
    ordinary = [name for name in names if is_ordinary(name)]
    same = (
        zip(
            ordinary,
            prompts.pieces(ordinary),
            prompts.pieces([*map(str.lower, ordinary)]),
            strict=True,
        )
        if ordinary
        else ()
    )
    shared = [name for name, own, lower in same if own == lower]
    texts = {
        "These terms are also ordinary words, and the edit changes both meanings": shared,
        "Other words share an edited token, and are checked for harm": touched_words(tokens),
    }
    return [f"{text}: {first_few(words)}." for text, words in texts.items() if words]
