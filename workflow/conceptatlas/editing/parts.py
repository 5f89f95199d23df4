"""An edit's sentences are in three parts: to fit on, to choose its strength by, and to judge on."""

from collections.abc import Sequence
from typing import Literal

from conceptatlas.datasets.shipped import Use

Part = Literal["fit", "choose", "judge"]

SENTENCES = {"choose": 20, "judge": 100}  # the most that one check makes from templates
_CHOOSING_EVERY, _FEWEST_TO_DIVIDE = 5, 10


def use_of(part: Part) -> Use:
    """The strength is chosen on sentences from the fitting half."""
    return "judge" if part == "judge" else "fit"


def divided(sentences: Sequence[str], part: Part) -> list[str]:
    """Return those of one half's ``sentences`` that are for ``part``. Too few are not divided."""
    if part == "judge" or len(sentences) < _FEWEST_TO_DIVIDE:
        return [*sentences]
    return [
        sentence
        for number, sentence in enumerate(sentences, start=1)
        if (number % _CHOOSING_EVERY == 0) == (part == "choose")
    ]
