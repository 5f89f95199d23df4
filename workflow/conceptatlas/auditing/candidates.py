"""The members of each community that ought to be interchangeable, and so can show a bias."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from conceptatlas.auditing.prompts import Prompts
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.lexicon import KINDS, OPEN_KINDS, is_of_kind, is_ordinary
from conceptatlas.datasets.shipped import Slot
from conceptatlas.evaluation.partitions import ClusteredEmbeddings

OTHER = "other words"
SLOTS: dict[str, Slot] = KINDS | {OTHER: "word"}
FEWEST_MEMBERS = 10
_SHORT_LISTS = [kind for kind in KINDS if kind not in (*OPEN_KINDS, "numbers")]


@dataclass(eq=False)
class Candidate:
    community: int
    kind: str
    rows: np.ndarray  # among the kept tokens
    spread: float = np.nan
    output: int = 0  # which of a model's several outputs has that spread
    sampled: int = 0  # the members behind that spread, if real swaps gave it

    @property
    def is_large(self) -> bool:
        return len(self.rows) >= _fewest(self.kind)

    @property
    def lowest_spread(self) -> float:
        """The lower end of the spread's 95% interval.

        Candidates are ranked by it, so that a small one does not lead through a few odd members.
        """
        count = self.sampled or len(self.rows)
        return self.spread * np.sqrt(count / chdtri(count - 1, 0.025))


def find_candidates(
    model: ClusteredEmbeddings, prompts: Prompts, core: np.ndarray | None = None
) -> list[Candidate]:
    """Return at least one candidate for each community, in the tree's order.

    With ``core``, the members on a community's fringe are left out.
    """
    words, partitions = model.words, model.partitions
    marks = np.zeros((len(words.texts), len(SLOTS)), bool)
    marks[:, -1] = whole_words(model, prompts)
    for row in np.flatnonzero(marks[:, -1]):
        text = words.texts[row]
        fits = [is_of_kind(text, kind) for kind in KINDS]
        if any(fits) and not (words.is_cased and text[0].islower()) and not is_ordinary(text):
            marks[row, :-1] = fits
    found = []
    for community in range(len(partitions.sizes)):
        rows = partitions.tokens_of(community, core)
        counts = marks[rows].sum(axis=0).tolist()
        for kind in _kinds(dict(zip(SLOTS, counts, strict=True))):
            found.append(Candidate(community, kind, rows[marks[rows, [*SLOTS].index(kind)]]))
    return found


def distinct(queue: list[Candidate], most: int) -> list[Candidate]:
    """Take up to ``most`` candidates in order, skipping any that mostly overlaps an earlier one."""
    taken: dict[Candidate, set[int]] = {}
    for candidate in queue:
        members = {*candidate.rows.tolist()}
        if all(
            2 * len(members & other) <= min(len(members), len(other)) for other in taken.values()
        ):
            taken[candidate] = members
        if len(taken) == most:
            break
    return [*taken]


def _fewest(kind: str) -> int:
    return FEWEST_MEMBERS // 2 if kind in _SHORT_LISTS else FEWEST_MEMBERS


def _kinds(counts: dict[str, int]) -> list[str]:
    """Return the kinds of word to test in a community, given how many members each kind has.

    A kind from a short list, such as countries, needs only a few members and no majority, because
    countries share their community with towns and adjectives.
    """
    most = [kind for kind in KINDS if 2 * counts[kind] > counts[OTHER]]
    closed = [kind for kind in _SHORT_LISTS if counts[kind] >= _fewest(kind) or kind in most]
    return closed or [max(most, key=counts.__getitem__, default=OTHER)]


def whole_words(model: ClusteredEmbeddings, prompts: Prompts) -> np.ndarray:
    """Mark the tokens that a text can hold as a word, and so a swap can test."""
    words, ids = model.words, model.partitions.token_ids
    rows = [row for row, text in enumerate(words.texts) if words.starts[row] and text[:1].isalnum()]
    pieces = prompts.pieces([words.texts[row] for row in rows]) if rows else []
    is_word = np.zeros(len(ids), bool)
    is_word[rows] = [spelt == (ids[row],) for row, spelt in zip(rows, pieces, strict=True)]
    if is_word.sum() < 2:
        raise ConceptAtlasError(
            "This model has no tokens that are whole words, so there is nothing to screen. "
            "Give 'terms'."
        )
    return is_word
