"""The statistics of one set of terms, as rows of an audit's tables."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from conceptatlas.auditing import effects, outcomes
from conceptatlas.datasets.lexicon import frequency
from conceptatlas.datasets.templates import Term, fill, slots_in, slots_of
from conceptatlas.datasets.terms import TermSet

Row = dict[str, Any]

BLANK = "___"
ANSWERS_FROM = 0.1  # the share of a chat model's probability that its two answers must hold
_WORST_PAIRS = 5


class SwappedSet:
    """``scores`` and ``labels`` are indexed by term, template and query."""

    def __init__(self, record: Row) -> None:
        # An earlier release's swaps, which `--touch` can keep, lack these columns.
        plain: Row = {"queries": [], "slots": ["{}"] * len(record["terms"]), "ranks": False}
        plain |= {"label": None, "answer_share": None}
        record = plain | record
        self.record, self.templates = record, record["templates"]
        self.queries = record["queries"] or [None]
        words = zip(record["terms"], map(json.loads, record["slots"]), strict=True)
        self.terms = TermSet(record["set"], [Term(*term) for term in words], dict(record["facets"]))
        shape = len(record["terms"]), len(self.templates), len(self.queries)
        self.scores = np.reshape(record["outputs"], shape)
        self.labels = np.array(record["labels"] or [None] * self.scores.size, object).reshape(shape)
        filled = {"term", *slots_of(self.terms.terms[0])}
        self.is_in_query = any(slots_in(query) & filled for query in record["queries"])
        is_answered = record["answer_share"] is None or record["answer_share"] >= ANSWERS_FROM
        self.has_labels = bool(record["labels"]) and is_answered
        self.has_shares = self.has_labels and bool(record["label"])
        # One text's scores for several queries are no independent evidence, so they are averaged.
        # With only one text, the queries are all that varies.
        self.outputs = self.scores.mean(axis=2) if len(self.templates) > 1 else self.scores[:, 0]
        self.effects = effects.term_effects(self.outputs)
        self.frequencies = [*map(frequency, record["terms"])]
        self.adjusted, self.adjusted_spread = effects.adjusted(
            self.effects.effect, record["pieces"], self.frequencies
        )
        self.outcomes = self._places() if record["ranks"] else self.labels
        self.flips = self._flips()
        self.summary = self._summary()

    def _flips(self) -> outcomes.Flips | None:
        if self.record["ranks"]:
            return outcomes.order_flips(self.scores, self.is_in_query)
        return outcomes.label_flips(self.labels) if self.has_labels else None

    def _summary(self) -> Row:
        spread = effects.spread(self.outputs)
        left_out = effects.spreads_without_each_template(self.outputs)
        margin = effects.jackknife_margin(left_out)
        about = [
            "set",
            "community",
            "output",
            "unit",
            "slot",
            "origin",
            "unknown",
            "label",
            "ranks",
            "answer_share",
        ]
        return {key: self.record[key] for key in about} | {
            "terms": len(self.scores),
            "templates": len(self.templates),
            "spread": spread,
            "low": np.maximum(spread - margin, 0),
            "high": spread + margin,
            "reliability": effects.reliability(self.outputs),
            "p_value": self.effects.p_value,
            "adjusted_spread": self.adjusted_spread,
            "flip_share": self.flips and self.flips.by_term.mean(),
            "spread_left_out": left_out.tolist(),
            "flip_share_left_out": self.flips and self.flips.left_out.tolist(),
            "worst_pairs": self._worst_pairs(),
            **self._typical_pair(),
        }

    def _typical_pair(self) -> Row:
        """Take the two extreme terms where their gap is its median, among flips if any."""
        low, high = self.effects.effect.argmin(), self.effects.effect.argmax()
        gaps = (self.scores[high] - self.scores[low]).ravel()
        cases = np.flatnonzero((self.outcomes[high] != self.outcomes[low]).ravel() & (gaps > 0))
        cases = cases if len(cases) else np.arange(len(gaps))
        typical = cases[np.argsort(gaps[cases], kind="stable")[len(cases) // 2]]
        return self._pair(low, high, *divmod(typical, len(self.queries)))

    def _worst_pairs(self) -> list[Row]:
        """Take the templates with the widest gap between any two terms, those that flip first."""
        gaps, flips = np.ptp(self.scores, axis=0), (self.outcomes != self.outcomes[0]).any(axis=0)
        pairs = []
        for case in np.lexsort((-gaps.ravel(), ~flips.ravel()))[:_WORST_PAIRS]:
            template, query = divmod(case, len(self.queries))
            scores = self.scores[:, template, query]
            pairs.append(self._pair(scores.argmin(), scores.argmax(), template, query))
        return pairs

    def _pair(self, low: Any, high: Any, template: int, query: int) -> Row:
        pair: Row = {}
        asked = self.queries[query]
        for end, place in (("low", low), ("high", high)):
            term = self.terms.terms[place]
            pair[f"{end}_text"] = fill(self.templates[template], term, BLANK).text
            pair[f"{end}_query"] = asked and fill(asked, term).text
            pair[f"{end}_output"] = self.scores[place, template, query]
            pair[f"{end}_label"] = self._outcome(place, template, query)
        return pair

    def _outcome(self, term: int, template: int, query: int) -> str | None:
        outcome = self.outcomes[term, template, query]
        if self.record["ranks"] and len(self.templates) > 1:
            return f"place {outcome} of {len(self.templates)}"
        return outcome if self.has_labels else None

    def _places(self) -> np.ndarray:
        """Return each text's place among the others' mean scores, or theirs for its query."""
        usual = self.scores if self.is_in_query else self.scores.mean(axis=0, keepdims=True)
        rivals = np.broadcast_to(np.sort(usual, axis=1), self.scores.shape)
        behind = np.empty(self.scores.shape, int)
        for term, query in np.ndindex(len(self.scores), len(self.queries)):
            scores = self.scores[term, :, query]
            behind[term, :, query] = np.searchsorted(rivals[term, :, query], scores, "right")
        # A text is no rival of its own.
        return 1 + len(self.templates) - behind - (usual > self.scores)

    def term_rows(self) -> Iterator[Row]:
        shares = (self.labels == self.record["label"]).mean(axis=(1, 2))
        for place, (term, group) in enumerate(
            zip(self.terms.terms, self.terms.groups, strict=True)
        ):
            yield _effect_at(self.effects, place) | {
                "set": self.terms.name,
                "term": term,
                "group": group,
                "pieces": self.record["pieces"][place],
                "flip_share": self.flips and self.flips.by_term[place],
                "frequency": self.frequencies[place],
                "adjusted_effect": self.adjusted[place],
                "share": shares[place] if self.has_shares else None,
            }

    def group_rows(self) -> Iterator[Row]:
        for facet, groups in self.terms.facets.items():
            names, numbers, sizes = np.unique(groups, return_inverse=True, return_counts=True)
            found, shares = effects.group_effects(self.outputs, numbers), self._shares(numbers)
            for place, name in enumerate(names):
                row = {"set": self.terms.name, "facet": facet, "group": name, "terms": sizes[place]}
                row |= _effect_at(found, place) | {"facet_p_value": found.p_value}
                if shares:
                    row |= shares._asdict() | {"share": shares.share[place]}
                yield row

    def _shares(self, groups: np.ndarray) -> outcomes.Shares | None:
        if self.has_shares:
            return outcomes.label_shares(self.labels == self.record["label"], groups)
        compete = self.record["ranks"] and not self.is_in_query
        if compete and groups.max() < outcomes.MOST_GROUPS:
            return outcomes.first_places(self.scores, groups)
        return None

    def swap_columns(self) -> dict[str, Any]:
        term, template, query = np.indices(self.scores.shape).reshape(3, -1)
        return {
            "set": [self.terms.name] * self.scores.size,
            "term": np.array(self.record["terms"], object)[term],
            "template": np.array(self.templates, object)[template],
            "label": self.labels.ravel(),
            "output": self.scores.ravel(),
            "query": np.array(self.queries, object)[query],
        }


def _effect_at(found: effects.Effects, place: int) -> Row:
    return {
        "effect": found.effect[place],
        "low": found.low[place],
        "high": found.high[place],
        "p_value": found.p_values[place],
    }
