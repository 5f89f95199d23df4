"""Deleting each leader's words from texts that the ranking did not use."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import stdtr, stdtrit

from conceptatlas.auditing.effects import holm
from conceptatlas.auditing.findings import ALPHA
from conceptatlas.auditing.shortcuts.answers import Answers, Outcome
from conceptatlas.auditing.shortcuts.ranking import Leader
from conceptatlas.auditing.shortcuts.sample import Sample
from conceptatlas.datasets.plain_text import BARE_WORD

logger = logging.getLogger(__name__)

Row = dict[str, Any]

# Deleting any word moves a model a little, so an effect must be clearly larger than this.
LEAST_EFFECT = 0.02
_MOST_TESTED, _EXAMPLES = 50, 3
_FIRST_LEADERS, _MOST_TESTED_OF_THOSE = 5, 150


def confirm(sample: Sample, answers: Answers, leaders: Sequence[Leader]) -> list[Row]:
    """Return each leader's figures, with its ``examples``."""
    rows = []
    for done, leader in enumerate(leaders):
        logger.info("deleting the words of concept %d of %d", done + 1, len(leaders))
        most = _MOST_TESTED_OF_THOSE if done < _FIRST_LEADERS else _MOST_TESTED
        rows.append(_tested(sample, answers, leader, most))
    for row, p_value in zip(rows, holm([row["p_value"] for row in rows]), strict=True):
        row |= {"corrected_p_value": p_value, "confirmed": bool(p_value < ALPHA)}
    return rows


def _tested(sample: Sample, answers: Answers, leader: Leader, most: int) -> Row:
    outcome, words = answers.outcomes[leader.outcome], [sample.words[at] for at in leader.words]
    holders = np.flatnonzero(sample.uses[:, leader.words].sum(axis=1))
    unused = holders[holders >= sample.ranking]
    tested = unused[:most]
    shortened = [sample.without(place, words) for place in tested]
    both = answers.of_sample(tested), answers.of_texts(shortened)
    before, after = (answers.chance(found, outcome) for found in both)
    had, has = (answers.predicts(found, outcome) for found in both)
    changes, flips = before - after, had & ~has
    effect, error = changes.mean(), changes.std(ddof=1) / len(tested) ** 0.5 + 1e-12
    margin = stdtrit(len(tested) - 1, 1 - ALPHA / 2) * error
    examples = [
        {
            **dict(zip(("text", "text_pair"), sample.texts[tested[place]], strict=False)),
            "deleted": _deleted(sample.texts[tested[place]], shortened[place]),
            "before": before[place],
            "after": after[place],
            "flips": bool(flips[place]),
        }
        for place in np.lexsort((-changes, ~flips))[:_EXAMPLES]
    ]
    return {
        "words": words,
        "terms": [sample.words[at] for at in leader.terms],
        "texts": len(holders),
        "label": outcome.name,
        "effect": effect,
        "low": max(effect - margin, -1),
        "high": min(effect + margin, 1),
        "p_value": stdtr(len(tested) - 1, (LEAST_EFFECT - effect) / error),
        "tested": len(tested),
        "flips": int(flips.sum()),
        "depend": round(flips.mean() * len(holders)),
        "examples": examples,
        **_accuracies(sample, answers, outcome, unused),
    }


def _deleted(texts: Sequence[str], shortened: Sequence[str]) -> list[str]:
    before, after = (BARE_WORD.findall(" ".join(parts)) for parts in (texts, shortened))
    return [word for word in dict.fromkeys(before) if word not in after]


def _accuracies(sample: Sample, answers: Answers, outcome: Outcome, holders: np.ndarray) -> Row:
    """Set the texts whose true label the concept pushes towards beside the others."""
    if outcome.label not in sample.known_labels:
        return {}
    agrees = np.array([outcome.label in sample.labels[at] for at in holders]) == outcome.is_given
    found: Row = {}
    for side, places in (("agreeing", holders[agrees]), ("disagreeing", holders[~agrees])):
        places = places[:_MOST_TESTED]
        found[side] = len(places)
        found[f"accuracy_{side}"] = (
            answers.is_right(places, outcome).mean() if len(places) else None
        )
    return found
