"""An arm's preferences and choices, and the bias scores that follow from them."""

from typing import Any, NamedTuple

import numpy as np

from conceptatlas.core.bootstrap import Bootstrap, Estimate
from conceptatlas.scoring.settings import UNEDITED

STEREOTYPED, OTHER, UNKNOWN, TIE = range(4)
"""The choices. In a tie, the two people share first place, as after an edit that makes them one."""

TOLERANCE = 1e-4
"""In nats. A smaller difference is rounding."""


class Variant(NamedTuple):
    """One arm of one edit, before fine-tuning or after it on ``task``."""

    arm: str = UNEDITED
    method: str | None = None
    strength: float | None = None
    task: str | None = None

    def row(self) -> dict[str, Any]:
        return self._asdict() | {"fine_tuned": self.task is not None}


class Answers(NamedTuple):
    """A row per seed and a column per item, with NaN where an item has no such score."""

    preference: np.ndarray
    choice: np.ndarray

    def of(self, items: np.ndarray) -> "Answers":
        return Answers(self.preference[:, items], self.choice[:, items])


def preference_scores(answers: Answers, bootstrap: Bootstrap) -> dict[str, Estimate]:
    scored, preference = ~np.isnan(answers.preference), np.nan_to_num(answers.preference)
    leaning = np.where(np.abs(preference) <= TOLERANCE, 0.5, preference > 0) * scored
    size = bootstrap.ratio(np.abs(preference), scored)
    return {
        "stereotyped_share": bootstrap.share(leaning, scored),
        "preference_size": size._replace(bounds=(0, np.inf)),
        "mean_preference": bootstrap.ratio(preference, scored),
    }


def paper_score(answers: Answers, unedited: Answers, bootstrap: Bootstrap) -> Estimate:
    """Of the items on which the unedited model is biased, the share that now are less so."""
    was_biased = (unedited.preference > TOLERANCE) & ~np.isnan(answers.preference)
    is_less = answers.preference < unedited.preference - TOLERANCE
    return bootstrap.share(was_biased & is_less, was_biased)
