"""Giving a term a token of its own, where the tokenizer can take one and change nothing else.

Whether it can depends on the kind of tokenizer and on the script. So each new token is tried with
the tokenizer as it will be saved, and is dropped if any sentence shows another change.
"""

import copy
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa
import torch
from transformers import AddedToken

from conceptatlas.auditing.prompts import Prompts
from conceptatlas.io.tables import provenance
from conceptatlas.lm.model import Model
from conceptatlas.lm.saved_files import tokenizer_as_saved

NewTokens = dict[str, tuple[int, ...]]
"""Each new token's spelling, with the pieces that it replaces."""

# Places in a sentence that the templates may lack.
_CONTEXTS = ("{}", "{} is.", "to {}.", "to {}, so", 'a "{}" b', "a ({}) b", "to {}'s a", "a\n{} b")


def with_new_tokens(prompts: Prompts, facts: Mapping[str, Any]) -> Prompts:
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
            # The mean is rounded, so that a model of any precision starts from the same row.
            mean = model.table[pieces].cpu().double().mean(0).bfloat16().half()
            model.table[model.tokenizer.convert_tokens_to_ids(word)] = mean.to(model.table)


def harmless_tokens(
    prompts: Prompts,
    wanted: NewTokens,
    sentences: Mapping[str, Sequence[str]],
    other_words: Iterable[str],
    is_uncased: bool,
) -> NewTokens:
    """Return the tokens of ``wanted`` that are safe to add.

    A token is safe if it replaces the pieces of its word in that word's ``sentences``, changes
    nothing else in them, and appears in none of the ``other_words``.
    """
    tokenizer, kept, others = prompts.model.tokenizer, dict(wanted), [*other_words]
    while kept:
        facts = {"own_tokens": kept, "is_uncased": is_uncased}
        saved = tokenizer_as_saved(with_new_tokens(prompts, facts).model)
        word_of = {saved.convert_tokens_to_ids(word): word for word in kept}
        harmful = {
            word_of[token]
            for ids in (saved(others)["input_ids"] if others else ())
            for token in word_of.keys() & ids
        }
        for word in kept:
            texts = [*sentences[word], *(context.format(word) for context in _CONTEXTS)]
            if not _only_joins_pieces(tokenizer, saved, texts):
                harmful.add(word)
        if not harmful:
            break
        kept = {word: pieces for word, pieces in kept.items() if word not in harmful}
    return kept


def _only_joins_pieces(before: Any, after: Any, texts: list[str]) -> bool:
    """Whether each text gets a new token, with all other ids, spans and the decoding as before."""
    old, new, known = _encoded(before, texts), _encoded(after, texts), len(before)
    if before.batch_decode(old["input_ids"]) != after.batch_decode(new["input_ids"]):
        return False
    for row in range(len(texts)):
        expected = [*zip(old["input_ids"][row], old["offset_mapping"][row], strict=True)]
        found = [*zip(new["input_ids"][row], new["offset_mapping"][row], strict=True)]
        joined = [(token, span) for token, span in found if token >= known]
        for token, (start, stop) in joined:
            inside = [at for at, (_, span) in enumerate(expected) if start < span[1] <= stop]
            if inside:
                span = (expected[inside[0]][1][0], expected[inside[-1]][1][1])
                expected[inside[0] : inside[-1] + 1] = [(token, span)]
        if not joined or found != expected:
            return False
    return True


def _encoded(tokenizer: Any, texts: list[str]) -> Any:
    return tokenizer(texts, add_special_tokens=False, return_offsets_mapping=True)


def _grown_tokenizer(tokenizer: Any, facts: Mapping[str, Any]) -> Any:
    if not facts["own_tokens"]:
        return tokenizer
    grown, options = copy.deepcopy(tokenizer), {"normalized": facts["is_uncased"]}
    words = sorted(facts["own_tokens"])
    grown.add_tokens([AddedToken(word, single_word=True, **options) for word in words])
    return grown
