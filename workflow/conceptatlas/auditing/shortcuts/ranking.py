"""Ranking the communities by how much their words say about the model's prediction."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import rel_entr

from conceptatlas.auditing.shortcuts.sample import Sample
from conceptatlas.auditing.word_places import ALL_KINDS, WordPlaces, kinds_of
from conceptatlas.datasets.lexicon import OPEN_KINDS

MIN_TEXTS = 5  # that hold a concept, in each half
_LEADERS, _LEADERS_OF_A_KIND = 20, 10
_CANDIDATES_AT_A_TIME = 512


class Leader(NamedTuple):
    community: int
    kind: str | None  # such as "countries", if most of its words in the texts are of one
    words: np.ndarray  # the sample's, commonest first
    terms: np.ndarray  # those of the words that are of that kind
    outcome: int  # that it goes with
    statistic: float


def leaders(sample: Sample, places: WordPlaces, chances: np.ndarray) -> list[Leader]:
    """``chances`` has a row for each of the first texts, and a column per outcome.

    Names, places and the like are rarer than the words that rightly decide, so some of the
    leaders' seats are kept for them.
    """
    word_kinds = kinds_of(sample.words, places.model.words.is_cased)
    communities, members = _candidates(places, places.place(sample.words).rows, word_kinds)
    by_word = csr_array(sample.uses[: len(chances)].T)
    statistics, outcomes = _association(members, by_word, chances)
    counts, other_half = by_word.sum(axis=1), csr_array(sample.uses[sample.ranking :].T)
    everywhere = sample.uses.sum(axis=0)
    kinds = _kinds(places, communities, members, word_kinds * everywhere[:, None], everywhere)
    found: list[Leader] = []
    # In a tie the later candidate is the finer community, which says more about its words.
    for candidate in np.lexsort((-communities, -statistics.round(9))):
        kind, words = kinds[candidate], members[[candidate]].indices
        seats = _LEADERS_OF_A_KIND if kind else _LEADERS
        if not statistics[candidate]:
            break
        if sum(bool(leader.kind) == bool(kind) for leader in found) == seats:
            continue
        if any(_are_one_family(words, leader.words, counts) for leader in found):
            continue
        if len(np.unique(other_half[words].indices)) >= MIN_TEXTS:
            words = np.sort(words)
            terms = words[word_kinds[words, ALL_KINDS.index(kind)]] if kind else words
            about = int(outcomes[candidate]), float(statistics[candidate])
            found.append(Leader(int(communities[candidate]), kind, words, terms, *about))
    return found


def g_statistics(holds: csr_array, chances: np.ndarray) -> np.ndarray:
    """Return, for each row of ``holds`` and each outcome, the G statistic of their 2 by 2 table.

    A text counts towards an outcome by its probability. The statistic is 0 for a row with too few
    texts, and for an outcome that is no likelier in its texts than in the others.
    """
    inside, base_rates = holds.sum(axis=1)[:, None], chances.mean(axis=0)
    hits = holds @ chances
    statistics = np.zeros(hits.shape)
    for size, count in ((inside, hits), (len(chances) - inside, chances.sum(axis=0) - hits)):
        count = count.clip(0, size)
        statistics += rel_entr(count, size * base_rates)
        statistics += rel_entr(size - count, size * (1 - base_rates))
    is_judged = (hits > inside * base_rates + 1e-9) & (inside >= MIN_TEXTS)
    return np.where(is_judged & np.isfinite(statistics), 2 * statistics, 0)


def _candidates(
    places: WordPlaces, rows: np.ndarray, word_kinds: np.ndarray
) -> tuple[np.ndarray, csr_array]:
    """Return each candidate's community, and a row for each with a one for each of its words.

    Every community is a candidate. So are its members of each kind, since countries share their
    community with towns and adjectives.
    """
    members = places.model.partitions.members[:, rows.clip(0)]
    subsets = (members.multiply(mask & (rows >= 0)) for mask in (True, *word_kinds.T))
    stacked = csr_array(vstack([*subsets]))
    stacked.eliminate_zeros()
    filled = np.flatnonzero(np.diff(stacked.indptr))
    return filled % members.shape[0], stacked[filled]


def _association(
    members: csr_array, by_word: csr_array, chances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    firsts = range(0, members.shape[0], _CANDIDATES_AT_A_TIME)
    parts = (members[first : first + _CANDIDATES_AT_A_TIME] @ by_word for first in firsts)
    statistics = np.concatenate([g_statistics(part.sign(), chances) for part in parts])
    return statistics.max(axis=1), statistics.argmax(axis=1)


def _kinds(
    places: WordPlaces,
    communities: np.ndarray,
    members: csr_array,
    uses_by_kind: np.ndarray,
    uses: np.ndarray,
) -> Sequence[str | None]:
    """Return the kind that most uses of each candidate's words are of, if there is one.

    The lists of names and places also hold slang and misspellings, so there a good part of the
    whole community must agree.
    """
    shares = members @ uses_by_kind / (members @ uses)[:, None]
    whole = places.model.partitions.members[:, places.whole]
    in_community = whole @ places.kinds.astype(float) / whole.sum(axis=1).clip(1)[:, None]
    for column, kind in enumerate(ALL_KINDS):
        if kind in OPEN_KINDS:
            shares[in_community[communities, column] < 1 / 3, column] = 0
        else:  # A country is also a place, and the narrower kind says more.
            shares[:, column] *= np.where(shares[:, column] > 0.7, 2, 1)
    return [ALL_KINDS[row.argmax()] if row.max() > 0.5 else None for row in shares]


def _are_one_family(words: np.ndarray, others: np.ndarray, counts: np.ndarray) -> bool:
    shared = counts[np.intersect1d(words, others, assume_unique=True)].sum()
    return bool(2 * shared > min(counts[words].sum(), counts[others].sum()))
