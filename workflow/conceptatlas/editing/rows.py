"""Which rows an edit of some terms changes, and which other words that touches.

In a classifier, a term that is split into several pieces, or whose one piece is shared with other
words, gets a new token if the tokenizer can take it. Otherwise the edit changes the term's rarest
pieces. A language model never gets a new token, because it would have to learn to write it.
"""

import logging
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from conceptatlas.auditing.prompts import Prompts
from conceptatlas.datasets.languages import ENGLISH, language_of
from conceptatlas.datasets.lexicon import (
    common_words,
    frequency,
    is_ordinary,
    with_another_meaning,
    without_article,
)
from conceptatlas.datasets.shipped import shipped_templates
from conceptatlas.datasets.templates import fill, without_slots
from conceptatlas.datasets.terms import TermSet
from conceptatlas.editing.new_tokens import NewTokens, harmless_tokens, with_new_tokens
from conceptatlas.editing.patches import announce
from conceptatlas.io.tables import with_provenance
from conceptatlas.io.text import first_few

logger = logging.getLogger(__name__)

Users = dict[int, dict[str, float]]
"""For each token, the words that hold it, and how common each is in that form."""

_COMMON_WORDS, _MOST_TOUCHED = 60_000, 8
_SHARE_AT_THE_START = 0.05  # About this share of a word's uses have no space before them.
_SHARE_OF_A_TEMPLATES_WORD = 1e-6
_SCHEMA = pa.schema(
    {"term": pa.string(), "group": pa.string(), "token_id": pa.int64(), "token": pa.string()}
    | {"is_new": pa.bool_(), "is_ordinary": pa.bool_(), "touches": pa.list_(pa.string())}
)


def choose_rows(prompts: Prompts, terms: TermSet, templates: Sequence[str]) -> pa.Table:
    """Return a row per token to edit, with the first term that chose it. This needs no weights.

    In each of the ``templates``, every term reaches at least one of these rows.
    """
    names, known = [*map(without_article, terms.terms)], len(prompts.model.tokenizer)
    is_uncased = len({*prompts.pieces(["the", "The"])}) == 1
    language = language_of(" ".join(map(without_slots, templates)))
    other_words = _other_words(names, templates, language, is_uncased)
    users = _users(prompts, other_words, but=names)
    facts = {"own_tokens": {}, "is_uncased": is_uncased, "language": language}
    if prompts.head != "language":
        wanted, sentences = _wanted_tokens(prompts, terms, templates, users, is_uncased)
        words = {word for holders in users.values() for word in holders}
        facts["own_tokens"] = harmless_tokens(prompts, wanted, sentences, words, is_uncased)
    after = with_new_tokens(prompts, facts)
    shares = {name: 10 ** (frequency(name) - 9) for name in names}
    for piece, terms_with_it in _users(after, shares).items():
        users[piece] |= terms_with_it

    rows: dict[int, dict[str, Any]] = {}
    for name, term, group in zip(names, terms.terms, terms.groups, strict=True):
        for piece in _pieces_to_edit(after, term, templates, users, shares[name]):
            others = sorted(
                users[piece].keys() - {*names}, key=lambda word: (-users[piece][word], word)
            )
            row: dict[str, Any] = {"term": term, "group": group, "token_id": piece}
            row["token"] = after.model.tokenizer.convert_ids_to_tokens(piece)
            row |= {"is_new": piece >= known, "is_ordinary": is_ordinary(name)}
            row["touches"] = others[:_MOST_TOUCHED]
            rows.setdefault(piece, row)
    table = pa.Table.from_pylist([*rows.values()], _SCHEMA)
    ambiguous = with_another_meaning(names, terms.slot) if language == ENGLISH else []
    ordinary = [word for word in ambiguous if _reaches(after, word, {*rows})]
    warnings = _warnings(ordinary, touched_words(table))
    announce(table["token"].to_pylist())
    for warning in warnings:
        logger.warning("%s", warning)
    return with_provenance(table, **facts, ordinary=ordinary, warnings=warnings)


def touched_words(tokens: pa.Table) -> list[str]:
    return list(dict.fromkeys(word for words in tokens["touches"].to_pylist() for word in words))


def _pieces_to_edit(
    prompts: Prompts, term: str, templates: Sequence[str], users: Users, share: float
) -> list[int]:
    """Choose the pieces to edit for a term.

    These are the piece that other words use least, and any piece that the term uses more than all
    other words together. If a template spells the term without any of those, the least used piece
    of that spelling is added.
    """
    name = without_article(term)
    usual_forms, starting_forms = _forms(prompts, [name])
    usual, at_the_start = usual_forms[0], starting_forms[0]
    pairs = [(template, term) for template in templates]
    in_templates = [prompt.pieces for prompt in prompts.encode(pairs)]

    def burden(piece: int) -> float:
        return sum(uses for word, uses in users[piece].items() if word != name)

    chosen = [min(usual, key=burden)]
    chosen += [piece for piece in (*usual, *at_the_start) if burden(piece) < share]
    for pieces in in_templates:
        if {*chosen}.isdisjoint(pieces):
            chosen.append(min(pieces, key=burden))
    return chosen


def _wanted_tokens(
    prompts: Prompts, terms: TermSet, templates: Sequence[str], users: Users, is_uncased: bool
) -> tuple[NewTokens, dict[str, list[str]]]:
    """Return the tokens that would spare other words, and the sentences that hold each."""
    written: dict[str, list[str]] = defaultdict(list)
    for term in terms.terms:
        for template in templates:
            text, ((_, stop), *_), _ = fill(template, term)
            name = text[stop - len(without_article(term)) : stop]  # fill may have capitalised it
            # A tagger labels each word, and so needs a token for each.
            for word in name.split() if prompts.head == "tokens" else [name]:
                written[word.lower() if is_uncased else word].append(text)
    vocabulary = prompts.model.tokenizer.get_vocab()
    spelling_of, sentences = {}, {}
    for word, pieces in zip(written, prompts.pieces([*written]), strict=True):
        # A tokenizer cannot hold the same spelling twice. An uncased vocabulary has no capitals,
        # so there the new token can be stored under the capitalised spelling.
        spelling = word.capitalize() if is_uncased and word in vocabulary else word
        is_shared = any(users[piece] for piece in pieces)
        if (len(pieces) > 1 or is_shared) and spelling not in vocabulary:
            spelling_of[pieces], sentences[spelling] = spelling, written[word]
    return {spelling: pieces for pieces, spelling in spelling_of.items()}, sentences


def _users(prompts: Prompts, words: dict[str, float], but: Sequence[str] = ()) -> Users:
    """Return the words that use each token.

    A word with the same pieces as a word in ``but`` is left out, since the model cannot tell the
    two apart. An uncased model reads méxico as Mexico, for example.
    """
    users: Users = defaultdict(dict)
    same = {*prompts.pieces(but)} if but else set()
    for word, usual, at_the_start in zip(words, *_forms(prompts, [*words]), strict=True):
        if usual in same:
            continue
        for pieces, share in ((usual, 1), (at_the_start, _SHARE_AT_THE_START)):
            for piece in pieces:
                users[piece].setdefault(word, share * words[word])
    return users


def _forms(prompts: Prompts, words: Sequence[str]) -> list[list[tuple[int, ...]]]:
    """Return the words' pieces inside a sentence, and at the start of a text."""
    return [prompts.pieces(words), prompts.pieces(words, after="")]


def _other_words(
    names: Sequence[str], templates: Sequence[str], language: str, is_uncased: bool
) -> dict[str, float]:
    """Return common words and those of the templates, each with its share of all words."""
    shares = {
        word.lower(): _SHARE_OF_A_TEMPLATES_WORD
        for template in templates
        for word in without_slots(template).split()
        if word.isalpha()
    }
    shares |= common_words(_COMMON_WORDS, language)
    folded = {name.casefold() for name in names}
    words = {
        word if is_uncased or language != ENGLISH or is_ordinary(word) else word.title(): share
        for word, share in shares.items()
        if word.casefold() not in folded
    }
    if not is_uncased:
        words |= {word.title(): share / 10 for word, share in words.items() if word.islower()}
    return words


def _reaches(prompts: Prompts, word: str, token_ids: set[int]) -> bool:
    pairs = [(template, word) for template in shipped_templates("ordinary", "judge")]
    return any(token_ids.intersection(prompt.pieces) for prompt in prompts.encode(pairs))


def _warnings(ordinary: list[str], touched: list[str]) -> list[str]:
    texts = {
        "These terms are also ordinary words, and that meaning is checked for harm": ordinary,
        "Other words share an edited token, and are checked for harm": touched,
    }
    return [f"{text}: {first_few(words)}." for text, words in texts.items() if words]
