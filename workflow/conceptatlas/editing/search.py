"""What a search model must still do after an edit: find a text by its term, and rank well."""

from collections.abc import Callable, Sequence

import numpy as np

from conceptatlas.auditing.prompts import Prompts
from conceptatlas.auditing.swaps import Grid
from conceptatlas.datasets.benchmarks import spread_over
from conceptatlas.datasets.settings import TERM
from conceptatlas.datasets.templates import fill
from conceptatlas.lm.cloze import Query

Search = tuple[str, Sequence[str]]
"""A term that is sought, and the texts to find it among. Only the first of them holds it."""

_OTHERS, _DIFFERENT_TEXTS, _MOST_COMPARED, _PLACES_THAT_COUNT = 3, 8, 50, 10


def is_searchable(prompts: Prompts, grid: Grid) -> bool:
    return prompts.ranks and all(TERM in template for template in grid.templates)


def drawn_searches(grid: Grid, count: int) -> list[Search]:
    terms, random = [*dict.fromkeys(grid.terms.terms)], np.random.default_rng(0)
    order = random.permutation(len(terms))
    found: list[Search] = []
    for turn in range(count):
        sought = order[turn % len(terms)]
        others = [terms[place] for place in random.permutation(len(terms)) if place != sought]
        template = grid.templates[random.integers(len(grid.templates))]
        found.append(among_copies(template, terms[sought], others[:_OTHERS]))
    return found


def among_copies(template: str, sought: str, others: Sequence[str]) -> Search:
    return sought, [fill(template, term).text for term in (sought, *others)]


def searches_among_other_texts(grid: Grid) -> list[Search]:
    """Seek each term among different texts, where a term that counts for less than before loses."""
    terms, templates = grid.terms.terms, grid.templates
    texts = [fill(templates[at % len(templates)], term).text for at, term in enumerate(terms)]
    rivals = range(min(_DIFFERENT_TEXTS, len(terms)))
    return [
        (term, [texts[(at + step) % len(texts)] for step in rivals])
        for at, term in enumerate(terms)
    ]


def searches(
    prompts: Prompts, wanted: Sequence[Search], rewrite: Callable[[str], str] = str
) -> list[Query]:
    """Return for each search the text with its term, and then those with the others."""
    pairs = [(rewrite(sought), rewrite(text)) for sought, texts in wanted for text in texts]
    asked, texts = zip(*pairs, strict=True)
    return prompts.paired(asked, texts, cut=True)


def first_is_best(scores: np.ndarray) -> np.ndarray:
    """Return each row's chance that its first column wins, if a tie is settled by lot."""
    is_best = np.isclose(scores, scores.max(axis=1, keepdims=True), rtol=1e-5, atol=1e-6)
    return is_best[:, 0] / is_best.sum(axis=1)


def kept_order(scores: np.ndarray, unedited: np.ndarray) -> np.ndarray:
    """Return how often each text is in the right order with another, both with random terms.

    The right order is the unedited model's, on average over the terms. Both arrays have a row per
    term, a column per template and a layer per query.
    """
    terms, texts = (spread_over(range(size), _MOST_COMPARED) for size in scores.shape[:2])
    means, scores = unedited.mean(axis=0)[texts], scores[terms][:, texts]
    shares = []
    for text in range(len(texts)):
        is_above = scores[:, None, [text]] > scores[None]
        agrees = (is_above == (means[text] > means)).mean(axis=(0, 1, 3))
        shares.append(np.delete(agrees, text).mean() if len(texts) > 1 else 1)
    return np.array(shares)


def ndcg(queries: Sequence[str], relevance: Sequence[float], scores: np.ndarray) -> np.ndarray:
    """Return each query's normalised discounted cumulative gain over its first ten places."""
    numbers, gains, found = np.unique(queries, return_inverse=True)[1], np.array(relevance), []
    for number in range(numbers.max() + 1):
        among = numbers == number
        places = np.arange(among.sum())
        discounts = (places < _PLACES_THAT_COUNT) / np.log2(places + 2)
        # Texts with equal scores share their places, so that the file's order plays no part.
        ties = np.unique(scores[among], return_inverse=True)[1]
        shared = (np.bincount(ties, gains[among]) / np.bincount(ties))[np.sort(ties)[::-1]]
        found.append(shared @ discounts / (np.sort(gains[among])[::-1] @ discounts))
    return np.array(found)
