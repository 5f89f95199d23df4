"""How far the people who answered agree."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from statistics import fmean
from typing import Any

from conceptatlas.layers.answers import Answer, with_ancestors


def agreement(answers: Sequence[Answer]) -> list[dict[str, Any]]:
    """Return a row per question, over the concepts that two or more people have answered.

    Two sets of labels agree by their Jaccard index, in which the levels above a label count too.
    """
    rows = []
    for question in ("meaningful", "merge", "labels"):
        given = [answer for answer in answers if answer.question == question and answer.value]
        by_subject = defaultdict(list)
        for answer in given:
            by_subject[answer.about].append(_as_set(answer.value or ()))
        shared = [values for values in by_subject.values() if len(values) > 1]
        people = {answer.annotator.casefold() for answer in given}
        row = {"question": question, "people": len(people)}
        row |= {"answered": len(by_subject), "by_several": len(shared)}
        agreeing = [fmean(_alike(*pair) for pair in combinations(values, 2)) for values in shared]
        rows.append(
            row | {"agreement": fmean(agreeing) if shared else None, "alpha": alpha(shared)}
        )
    return rows


def alpha(units: Sequence[Sequence[frozenset[str]]]) -> float | None:
    """Krippendorff's alpha, which allows for chance and for people who skip concepts."""
    observed = sum(
        sum(1 - _alike(*pair) for pair in combinations(values, 2)) / (len(values) - 1)
        for values in units
    )
    counts = Counter(value for values in units for value in values)
    expected = sum(counts[a] * counts[b] * (1 - _alike(a, b)) for a, b in combinations(counts, 2))
    return 1 - observed * (counts.total() - 1) / expected if expected else None


def _as_set(value: str | tuple[str, ...]) -> frozenset[str]:
    labels = [value] if isinstance(value, str) else value
    return frozenset(level for label in labels for level in with_ancestors(label))


def _alike(first: frozenset[str], second: frozenset[str]) -> float:
    return len(first & second) / len(first | second)
