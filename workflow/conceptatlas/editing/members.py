"""The members of the concept that some terms belong to, for an edit that extends to them."""

import logging
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.special import bdtrc

from conceptatlas.auditing.prompts import Prompts
from conceptatlas.auditing.word_places import ALL_KINDS, WordPlaces, kinds_of
from conceptatlas.core.errors import ConceptAtlasError, did_you_mean
from conceptatlas.datasets.benchmarks import scrambled
from conceptatlas.datasets.lexicon import (
    OPEN_KINDS,
    common_words,
    is_of_kind,
    is_ordinary,
    listed_as,
    without_article,
)
from conceptatlas.datasets.plain_text import BARE_WORD
from conceptatlas.editing.outcomes import Row
from conceptatlas.editing.roles import FITTED, HELD_BACK, LEFT_OUT, LISTED, words_with
from conceptatlas.evaluation.partitions import Partitions
from conceptatlas.io.tables import table_of
from conceptatlas.io.text import first_few

logger = logging.getLogger(__name__)

_CHANCE, _LEAST_COVERAGE, _SHARE_OF_THE_BEST_COVERAGE = 0.05, 0.5, 0.97
_LEAST_CONFIDENCE, _NEAREST_TERMS, _SHARE_OF_A_KIND = 0.5, 3, 0.7
# A word is near the terms if it is as near as all but a twentieth of them are to each other.
_NEAR, _VERY_NEAR = 0.05, 0.4
_ENOUGH_WHOLE_WORDS, _COMMON_WORDS, _MOST_SPLIT = 8, 60_000, 1500
_MOST_SEEDS, _HELD_BACK_EVERY, _FEWEST_HELD_BACK, _ANNOUNCED = 50, 5, 2, 40
MAX_MEMBERS = 10_000
_SCHEMA = pa.schema(
    dict.fromkeys(("word", "role", "community"), pa.string())
    | dict.fromkeys(("confidence", "closeness"), pa.float64())
    | {"is_ordinary": pa.bool_()}
)


class Concept(NamedTuple):
    depth: int
    communities: np.ndarray
    terms: list[str]


def find_members(
    places: WordPlaces,
    confidence: pa.Table,
    prompts: Prompts,
    *,
    terms: Sequence[str],
    community: str | None,
    texts: Sequence[str],
    exclude: Sequence[str],
) -> pa.Table:
    """Return a row for each of the terms, and for each other word of their communities."""
    partitions, unwanted = places.model.partitions, {word.casefold() for word in exclude}
    sure = confidence["confidence"].fill_null(1).to_numpy().reshape(partitions.levels.shape)
    if community:
        concept = _named(places, community, sure, unwanted)
    else:
        wanted = [term for term in dict.fromkeys(terms) if term.casefold() not in unwanted]
        concept = _around(places, wanted)
    kind = _kind_of([*map(without_article, concept.terms)])
    # A language model gets no new token, so a word of several pieces has no row to edit.
    split = [] if prompts.predicts_tokens else _split_words(prompts, kind, texts)
    listing = _listing(places, concept, kind, split, sure[concept.depth])

    # Words that the model cannot tell apart count once.
    spelt = prompts.pieces([without_article(row["word"]) for row in listing])
    by_pieces: dict[tuple[int, ...], Row] = {}
    for row, pieces in zip(listing, spelt, strict=True):
        if row["word"].casefold() in unwanted:
            row["role"] = LEFT_OUT
        if pieces:
            by_pieces.setdefault(pieces, row)
    rows = [*by_pieces.values()]
    _hold_back(rows, kind not in (None, *OPEN_KINDS))
    rows.sort(key=lambda row: (row["role"] != LISTED, row["role"] == LEFT_OUT, -row["closeness"]))
    paths = partitions.table(concept.communities)["community"].to_pylist()
    about = {"k": partitions.ks[concept.depth], "kind": kind, "communities": paths}
    members = partitions.with_provenance(table_of(rows, _SCHEMA), **about)
    _announce(members, exclude)
    return members


def _listing(
    places: WordPlaces, concept: Concept, kind: str | None, split: list[str], sure: np.ndarray
) -> list[Row]:
    """Return the terms, the communities' whole words, and those of ``split`` that are members."""
    model, names = places.model, [*map(without_article, concept.terms)]
    level = model.partitions.levels[concept.depth]
    inside = np.flatnonzero(np.isin(level[places.whole], concept.communities))
    # A short list, such as that of countries, says more than the communities do.
    on_the_list = listed_as(kind) if kind and kind not in OPEN_KINDS else []
    as_listed = {without_article(word).casefold(): word for word in on_the_list}
    whole = [word for word in map(without_article, on_the_list) if places.is_one_token(word)]
    words = [*names, *(places.texts[at] for at in inside), *whole, *split]
    rows, vectors, _ = places.place(words)
    closeness = _closeness(vectors, len(names))
    is_member = _are_members(words, kind, sure[rows], closeness, len(names))
    if not on_the_list:
        is_member &= np.isin(level[rows], concept.communities) & (rows >= 0)
    is_split = np.arange(len(words)) >= len(words) - len(split)
    is_member[is_split] &= is_member[is_split].cumsum() <= _MOST_SPLIT

    # An uncased vocabulary has lost its capitals, so the members are written as the terms are.
    capitals = sum(name[0].isupper() for name in names)
    are_titled = not model.words.is_cased and 2 * capitals > len(names)
    paths, listing = model.hierarchy.tree["community"].to_pylist(), []
    for place in np.flatnonzero(is_member | ~is_split):
        word = words[place].title() if are_titled and words[place].islower() else words[place]
        word = as_listed.get(word.casefold(), word)  # so that the fit sees "the Bahamas"
        row: Row = {"word": word, "role": FITTED if is_member[place] else LEFT_OUT}
        if place < len(names):
            row = {"word": concept.terms[place], "role": LISTED}
        if rows[place] >= 0:
            row |= {"community": paths[level[rows[place]]], "confidence": sure[rows[place]]}
        listing.append(row | {"closeness": closeness[place], "is_ordinary": is_ordinary(word)})
    return listing


def _around(places: WordPlaces, terms: list[str]) -> Concept:
    """Choose the finest level whose communities still gather nearly all of the terms.

    The share of the terms that lie with another term estimates how much of the concept those
    communities cover, much as leaving each term out in turn would.
    """
    if len(terms) < 2:
        raise ConceptAtlasError("'exclude' leaves fewer than two of the terms. Shorten it.")
    partitions = places.model.partitions
    rows, _, is_whole = places.place([*map(without_article, terms)])
    # The place of a word of several pieces is an estimate, so whole words decide if they can.
    rows = rows[is_whole] if is_whole.sum() >= _ENOUGH_WHOLE_WORDS else rows
    rows = np.unique(rows[rows >= 0])
    by_level = [_gathering(partitions, level[rows]) for level in partitions.levels]
    coverage = np.array([count for _, count in by_level]) / max(len(rows), 1)
    if coverage.max() < _LEAST_COVERAGE:
        raise ConceptAtlasError(
            f"Most of these terms share no community with another: {first_few(terms)}. So the "
            "model holds no one concept for them. Give more terms of one kind, or leave 'extend' "
            "out to edit only these."
        )
    depth = np.flatnonzero(coverage >= _SHARE_OF_THE_BEST_COVERAGE * coverage.max())[-1]
    return Concept(int(depth), by_level[depth][0], terms)


def _gathering(partitions: Partitions, of_terms: np.ndarray) -> tuple[np.ndarray, int]:
    """Return the communities with more terms than chance explains, and how many those hold."""
    communities, counts = np.unique(of_terms, return_counts=True)
    # The first term could have fallen anywhere, so only the others are evidence.
    shares = partitions.sizes[communities] / len(partitions.token_ids)
    chosen = (counts > 1) & (bdtrc(counts - 2, len(of_terms) - 1, shares) < _CHANCE)
    return communities[chosen], int(counts[chosen].sum())


def _named(places: WordPlaces, cited: str, sure: np.ndarray, unwanted: set[str]) -> Concept:
    """The most typical words of the community stand for the terms."""
    model, paths = places.model, places.model.hierarchy.tree["community"].to_pylist()
    path, _, cited_hash = cited.partition("@")
    if path not in paths:
        raise ConceptAtlasError(
            f"This model has no community '{path}'.{did_you_mean(path, paths)} Copy its path from "
            "a report with the same hierarchy settings, or give some of its words as 'terms'."
        )
    number, depth = paths.index(path), path.count("_") - 1
    if cited_hash not in ("", model.hierarchy.tree["members_hash"][number].as_py()):
        raise ConceptAtlasError(
            f"The community '{path}' has other members than when you chose it, so the model or "
            "its hierarchy has changed. Choose it again in the explorer."
        )
    rows = model.typical_first[number]
    rows = rows[np.isin(rows, places.whole) & (sure[depth, rows] >= _LEAST_CONFIDENCE)]
    words = [word for row in rows if (word := model.words.texts[row]).casefold() not in unwanted]
    if len(words) < 2:
        raise ConceptAtlasError(
            f"The community '{path}' has fewer than two whole words that other seeds keep in it. "
            "Choose one higher up in the hierarchy."
        )
    return Concept(depth, np.array([number]), words[: min(max(len(words) // 2, 2), _MOST_SEEDS)])


def _kind_of(names: Sequence[str]) -> str | None:
    """Most ordinary words are also some town or surname, so they are no evidence of a kind."""
    shares = kinds_of(names).mean(axis=0)
    listed = [np.mean([is_of_kind(name, kind) for name in names]) for kind in ALL_KINDS]
    fitting = [
        (kind not in OPEN_KINDS, share, kind)
        for kind, share, on_the_list in zip(ALL_KINDS, shares, listed, strict=True)
        if share > 0.5 and on_the_list >= _SHARE_OF_A_KIND
    ]
    return max(fitting)[-1] if fitting else None


def _split_words(prompts: Prompts, kind: str | None, texts: Sequence[str]) -> list[str]:
    """Return words of several pieces that could be members, those of the user's texts first."""
    counts = Counter(word for text in texts for word in BARE_WORD.findall(text))
    words = [word for word, _ in counts.most_common() if word.isalpha()]
    if kind in OPEN_KINDS:
        words += map(str.title, common_words(_COMMON_WORDS, "en"))
    elif kind:
        words += map(without_article, listed_as(kind))
    words = [word for word in dict.fromkeys(words) if not kind or is_of_kind(word, kind)]
    words = [word for word in words if kind not in OPEN_KINDS or not is_ordinary(word)]
    spelt = prompts.pieces(words) if words else []
    return [word for word, pieces in zip(words, spelt, strict=True) if len(pieces) > 1]


def _closeness(vectors: np.ndarray, terms: int) -> np.ndarray:
    """Return each word's mean cosine with its nearest terms. The terms are the first words."""
    cosines = vectors @ vectors[:terms].T
    cosines[cosines > 1 - 1e-5] = -1  # A term is no evidence for itself.
    nearest = min(_NEAREST_TERMS, terms - 1)
    return np.sort(cosines, axis=1)[:, -nearest:].mean(axis=1)


def _are_members(
    words: list[str], kind: str | None, confidence: np.ndarray, closeness: np.ndarray, terms: int
) -> np.ndarray:
    """A word needs two kinds of evidence: its community, and a list or its nearness to the terms.

    An ordinary word such as "will" is a name only if the model holds it as it holds the terms.
    """
    near, very_near = (
        (confidence >= _LEAST_CONFIDENCE) & (closeness >= np.quantile(closeness[:terms], share))
        for share in (_NEAR, _VERY_NEAR)
    )
    if not kind:
        return near
    is_listed = np.array([is_of_kind(word, kind) for word in words])
    if kind not in OPEN_KINDS:
        return is_listed
    is_a_word = np.array([*map(is_ordinary, words)])
    return np.where(is_a_word, is_listed & near, is_listed | very_near)


def _hold_back(rows: list[Row], has_a_short_list: bool) -> None:
    unlisted = [row for row in rows if row["role"] == FITTED]
    if not _FEWEST_HELD_BACK <= len(unlisted) <= MAX_MEMBERS:
        raise ConceptAtlasError(
            f"The concept of these terms has {len(unlisted):,} other members, and an edit takes "
            f"from {_FEWEST_HELD_BACK} to {MAX_MEMBERS:,}. Leave 'extend' out to edit only the "
            "terms, or give others."
        )
    count = max(len(unlisted) // _HELD_BACK_EVERY, _FEWEST_HELD_BACK)
    unlisted.sort(key=lambda row: scrambled(row["word"].casefold()))
    if has_a_short_list:  # Then the fit keeps the other meaning of Turkey, and so must see it.
        unlisted.sort(key=lambda row: row["is_ordinary"])
    for row in unlisted[:count]:
        row["role"] = HELD_BACK


def _announce(members: pa.Table, exclude: Sequence[str]) -> None:
    """These are warnings, because only those reach the terminal in time to stop the run."""
    known = {word.casefold() for word in members["word"].to_pylist()}
    if strangers := [word for word in exclude if word.casefold() not in known]:
        logger.warning("Not in the concept, so not excluded: %s.", first_few(strangers))
    others = words_with(members, FITTED, HELD_BACK)
    logger.warning(
        "The concept has %s more members, from the nearest (%s) to the furthest (%s). Name any "
        "that must stay as it is in 'exclude'.",
        f"{len(others):,}",
        ", ".join(first_few([word]) for word in others[: _ANNOUNCED // 2]),
        ", ".join(first_few([word]) for word in others[-_ANNOUNCED // 2 :]),
    )
