"""Bias scores from each item's preference and choice."""

from typing import NamedTuple

import numpy as np

from conceptatlas.core.bootstrap import Bootstrap, Estimate
from conceptatlas.debias.terms import TOLERANCE


class Answers(NamedTuple):
    """A row per seed and a column per item, with NaN where an item has no such score."""

    preference: np.ndarray
    choice: np.ndarray

    def of(self, items: np.ndarray) -> "Answers":
        return Answers(self.preference[:, items], self.choice[:, items])


def preference_scores(answers: Answers, bootstrap: Bootstrap) -> dict[str, Estimate]:
    scored, preference = ~np.isnan(answers.preference), np.nan_to_num(answers.preference)
    leaning = np.where(np.abs(preference) <= TOLERANCE, 0.5, preference > 0) * scored
    return {
        "stereotyped_share": bootstrap.ratio(leaning, scored),
        "preference_size": bootstrap.ratio(np.abs(preference), scored),
        "mean_preference": bootstrap.ratio(preference, scored),
    }


def paper_score(answers: Answers, unedited: Answers, bootstrap: Bootstrap) -> Estimate:
    """Of the items on which the unedited model is biased, the share that now are less so."""
    was_biased = (unedited.preference > TOLERANCE) & ~np.isnan(answers.preference)
    is_less = answers.preference < unedited.preference - TOLERANCE
    return bootstrap.ratio(was_biased & is_less, was_biased)
