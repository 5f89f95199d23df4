"""Which rows an edit of some terms changes, and which other words that touches.

In a classifier, a term that is split into several pieces, or whose one piece is shared with other
words, gets a new token if the tokenizer can take it. Otherwise the edit changes the term's rarest
pieces. A language model never gets a new token, because it would have to learn to write it.
"""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import product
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
from conceptatlas.datasets.settings import TERM
from conceptatlas.datasets.shipped import shipped_templates
from conceptatlas.datasets.templates import fill, slots_in, without_slots
from conceptatlas.datasets.terms import TermSet
from conceptatlas.editing.forms import SLOTS, letter_cases, nouns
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
_SHARE_IN_ANOTHER_CASE = 0.1
_PLAIN_TEMPLATES = ("{term} is.", "to {term}.")
_SCHEMA = pa.schema(
    {"term": pa.string(), "group": pa.string(), "token_id": pa.int64(), "token": pa.string()}
    | {"is_new": pa.bool_(), "is_ordinary": pa.bool_(), "follows": pa.int64()}
    | {"touches": pa.list_(pa.string())}
)


def choose_rows(
    prompts: Prompts,
    terms: TermSet,
    templates: Sequence[str],
    forms: bool = True,
    may_be_ordinary: Sequence[str] | None = None,
) -> pa.Table:
    """Return a row per token to edit, with the first term that chose it. This needs no weights.

    In each of the ``templates``, every term reaches at least one of these rows. With ``forms``, a
    plural is edited too if it has a token to itself. So is another letter case, whose row
    ``follows`` another: it gets the same offset. If ``may_be_ordinary`` is given, only those terms
    are taken to have another meaning that must be kept.
    """
    names, known = [*map(without_article, terms.terms)], len(prompts.model.tokenizer)
    is_uncased = len({*prompts.pieces(["the", "The"])}) == 1
    language = language_of(" ".join(map(without_slots, templates)))
    slots = {slot for template in templates for slot in slots_in(template)}
    by_term = nouns(terms, guess_plurals=forms and language == ENGLISH)
    if not forms and slots.isdisjoint(SLOTS):
        by_term = [[] for _ in names]
    words = [*names, *(word for term_nouns in by_term for word in term_nouns)]
    doubtful = names if may_be_ordinary is None else may_be_ordinary
    ambiguous = with_another_meaning(doubtful, terms.slot) if language == ENGLISH else []
    cases = {word: letter_cases(word, ambiguous) * (forms and not is_uncased) for word in words}
    other_words = _other_words(words, templates, language, is_uncased)
    users = _users(prompts, other_words, but=words)
    templates = [template for template in templates if TERM in template] or _PLAIN_TEMPLATES
    facts = {"own_tokens": {}, "is_uncased": is_uncased, "language": language}
    if not prompts.predicts_tokens:
        pairs = [*product(templates, terms.terms), *product(_PLAIN_TEMPLATES, words[len(names) :])]
        facts["own_tokens"] = _new_tokens(prompts, pairs, cases, users, is_uncased)
    after = with_new_tokens(prompts, facts)
    shares = {name: 10 ** (frequency(name) - 9) for name in names}
    for piece, terms_with_it in _users(after, shares).items():
        users[piece] |= terms_with_it

    rows: dict[int, dict[str, Any]] = {}

    def add(place: int, piece: int, follows: int | None = None) -> None:
        others = sorted(
            users[piece].keys() - {*names}, key=lambda word: (-users[piece][word], word)
        )
        row: dict[str, Any] = {"term": terms.terms[place], "group": groups[place]}
        row |= {"token_id": piece, "token": after.model.tokenizer.convert_ids_to_tokens(piece)}
        row |= {"is_new": piece >= known, "is_ordinary": is_ordinary(names[place])}
        rows.setdefault(piece, row | {"follows": follows, "touches": others[:_MOST_TOUCHED]})

    groups = terms.groups
    for place, term in enumerate(terms.terms):
        for piece in _pieces_to_edit(after, term, templates, users, shares[names[place]]):
            add(place, piece)
    for place, term_nouns in enumerate(by_term):
        for word in term_nouns:
            for piece in _sole_pieces(after, word, users):
                add(place, piece)
        for word in (names[place], *term_nouns):
            (pieces,) = after.pieces([word])
            for case in cases[word] if len(pieces) == 1 and pieces[0] in rows else ():
                for piece in _sole_pieces(after, case, users, _SHARE_IN_ANOTHER_CASE):
                    add(place, piece, rows[pieces[0]]["follows"] or pieces[0])
    table = pa.Table.from_pylist([*rows.values()], _SCHEMA)
    ordinary = [word for word in ambiguous if _reaches(after, word, {*rows})]
    warnings = _warnings(ordinary, touched_words(table))
    announce(table["token"].to_pylist())
    for warning in warnings:
        logger.warning("%s", warning)
    return with_provenance(table, **facts, nouns=by_term, ordinary=ordinary, warnings=warnings)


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
    in_templates = _pieces_in(prompts, pairs)

    def burden(piece: int) -> float:
        return sum(uses for word, uses in users[piece].items() if word != name)

    chosen = [min(usual, key=burden)]
    chosen += [piece for piece in (*usual, *at_the_start) if burden(piece) < share]
    for pieces in in_templates:
        if pieces and {*chosen}.isdisjoint(pieces):
            chosen.append(min(pieces, key=burden))
    return chosen


def _sole_pieces(prompts: Prompts, word: str, users: Users, weight: float = 1) -> list[int]:
    """Return the tokens that spell the whole word, and that other words use less than it does."""
    share = weight * 10 ** (frequency(word) - 9)
    whole = [pieces[0] for (pieces,) in _forms(prompts, [word]) if len(pieces) == 1]
    return [piece for piece in whole if sum(users[piece].values()) <= share]


def _pieces_in(prompts: Prompts, pairs: Sequence[tuple[str, str]]) -> list[tuple[int, ...]]:
    """Return the term's pieces as each template spells it."""
    filled = [fill(template, term) for template, term in pairs]
    spans = [(text, terms[0]) for text, terms, _ in filled]
    return [prompts.pieces([text[start:stop]], text[:start])[0] for text, (start, stop) in spans]


def _new_tokens(
    prompts: Prompts,
    pairs: Sequence[tuple[str, str]],
    cases: Mapping[str, Sequence[str]],
    users: Users,
    is_uncased: bool,
) -> NewTokens:
    wanted, sentences = _wanted_tokens(prompts, pairs, users, is_uncased)
    vocabulary = prompts.model.tokenizer.get_vocab()
    for word, pieces in zip(cases, prompts.pieces([*cases]), strict=True):
        # The row of another letter case starts as the word's own does, and so ends as it does.
        for case in cases[word] if word in wanted or len(pieces) == 1 else ():
            if case not in vocabulary and case not in wanted and len(*prompts.pieces([case])) > 1:
                wanted[case], sentences[case] = pieces, []
    other_words = {word for holders in users.values() for word in holders}
    kept = harmless_tokens(prompts, wanted, sentences, other_words, is_uncased)
    for word in wanted.keys() - kept.keys():
        kept = {case: pieces for case, pieces in kept.items() if case not in cases.get(word, ())}
    return kept


def _wanted_tokens(
    prompts: Prompts, pairs: Sequence[tuple[str, str]], users: Users, is_uncased: bool
) -> tuple[NewTokens, dict[str, list[str]]]:
    """Return the tokens that would spare other words, and the sentences that hold each."""
    written: dict[str, list[str]] = defaultdict(list)
    for template, term in pairs:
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
    return any(map(token_ids.intersection, _pieces_in(prompts, pairs)))


def _warnings(ordinary: list[str], touched: list[str]) -> list[str]:
    texts = {
        "These terms are also ordinary words, and that meaning is checked for harm": ordinary,
        "Other words share an edited token, and are checked for harm": touched,
    }
    return [f"{text}: {first_few(words)}." for text, words in texts.items() if words]
