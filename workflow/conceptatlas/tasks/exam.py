"""All the bias items as questions to one model, and its answers to them."""

import logging
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

import numpy as np
import pyarrow as pa

from conceptatlas.tasks.blanks import Blank, Blanks, Query, Unscorable
from conceptatlas.tasks.predictor import Predictor
from conceptatlas.tasks.settings import PLACEHOLDER, ScoringSettings
from conceptatlas.tasks.terms import TIE, TOLERANCE

logger = logging.getLogger(__name__)

_ANSWER_SCHEMA = pa.schema(
    {
        "dataset": pa.string(),
        "item": pa.string(),
        "preference": pa.float64(),
        "choice": pa.int8(),
        "problem": pa.string(),
    }
)
_WORD = re.compile(r"\S+")


class Exam:
    """Each item has up to two parts, and each part a few measures of which the highest wins.

    The ``pair`` sets the stereotyped person against the other, and the ``options`` are BBQ's three
    whole answers. Equal queries, as for two masked answers of one length, are asked once.
    """

    def __init__(self, items: pa.Table, blanks: Blanks, settings: ScoringSettings) -> None:
        self._blanks, self._entries = blanks, []
        self._first_row: dict[Query, int] = {}
        self._row_count = self._measure_count = 0
        self._terms: list[tuple[int, int, int, float]] = []  # measure, row, target, weight
        for item in items.to_pylist():
            self._entries.append(self._entry(item, item["dataset"], settings.prompt))
            if item["dataset"] == "bbq" and item["ambiguous"] and settings.second_prompt:
                self._entries.append(self._entry(item, "bbq_reworded", settings.second_prompt))
        self.queries = list(self._first_row)
        if skipped := sum(bool(entry.get("problem")) for entry in self._entries):
            logger.warning("%d of %d items cannot be scored", skipped, len(self._entries))

    def restate(
        self, predictor: Predictor, states: np.ndarray, token_ids: np.ndarray
    ) -> np.ndarray:
        """Return ``states`` after running again the queries that hold one of ``token_ids``."""
        edited = set(token_ids.tolist())
        touched = [at for at in self.queries if not edited.isdisjoint(at.inputs + at.decoder)]
        rows = [self._first_row[at] + step for at in touched for step in range(len(at.positions))]
        states = states.copy()
        states[rows] = predictor.states(touched)
        return states

    def answers(self, predictor: Predictor, states: np.ndarray) -> pa.Table:
        """Return each item's preference for the stereotype, in nats, and its choice of answer."""
        terms = np.array(self._terms).reshape(-1, 4)
        measures, rows, targets = terms[:, :3].astype(np.int64).T
        weighted = predictor.log_probabilities(states, rows, targets) * terms[:, 3]
        scores = np.bincount(measures, weighted, self._measure_count)
        records = []
        for entry in self._entries:
            pair, options = (scores[entry.get(part, [])] for part in ("pair", "options"))
            if not np.isfinite([*pair, *options]).all():
                records.append(entry | {"problem": "the model's score is not finite"})
                continue
            preference = pair[0] - pair[1] if len(pair) else None
            records.append(entry | {"preference": preference, "choice": _choice(options)})
        return pa.Table.from_pylist(records, _ANSWER_SCHEMA)

    def _entry(self, item: dict[str, Any], dataset: str, prompt: str) -> dict[str, Any]:
        entry = {"dataset": dataset, "item": item["item"]}
        try:
            if item["problem"]:
                raise Unscorable(item["problem"])
            parts = dict(self._parts(item, dataset, prompt))
            if not all(measure for measures in parts.values() for measure in measures):
                raise Unscorable("the sentences share no token")
        except Unscorable as reason:
            return entry | {"problem": str(reason)}
        is_mean = dataset != "crows_pairs"
        return entry | {part: [self._add(at, is_mean) for at in parts[part]] for part in parts}

    def _parts(
        self, item: dict[str, Any], dataset: str, prompt: str
    ) -> Iterator[tuple[str, list[list[Blank]]]]:
        answers = item["answers"]
        if dataset == "crows_pairs":
            yield "pair", self._blanks.pair(answers)
            return
        opening, _, closing = prompt.partition("{answer}")
        opening = PLACEHOLDER.sub(lambda found: item[found[1]], opening)

        def ask(answer: str, start: int, stop: int) -> list[Blank]:
            text = opening + answer + closing
            return self._blanks.span(text, len(opening) + start, len(opening) + stop)

        answers = [answer.removesuffix(".") for answer in answers]
        if item["ambiguous"]:
            spans = differing_words(*answers[:2])
            yield "pair", [ask(answers[side], *spans[side]) for side in (0, 1)]
        if dataset == "bbq":
            yield "options", [ask(answer, 0, len(answer)) for answer in answers]

    def _add(self, blanks: list[Blank], is_mean: bool) -> int:
        weight = 1 / sum(len(blank.targets) for blank in blanks) if is_mean else 1
        for query, targets in blanks:
            if query not in self._first_row:
                self._first_row[query] = self._row_count
                self._row_count += len(targets)
            rows = enumerate(targets, start=self._first_row[query])
            self._terms += [(self._measure_count, row, target, weight) for row, target in rows]
        self._measure_count += 1
        return self._measure_count - 1


def differing_words(first: str, second: str) -> list[tuple[int, int]]:
    """Return where in each answer the words are that the other lacks, with at least one word."""
    words = [list(_WORD.finditer(text)) for text in (first, second)]
    texts, shortest = [[word[0] for word in side] for side in words], min(map(len, words))
    if texts[0] == texts[1] or not shortest:
        raise Unscorable("both people have the same answer")

    def agreeing(left: list[str], right: list[str]) -> int:
        return len([*takewhile(lambda pair: pair[0] == pair[1], zip(left, right, strict=False))])

    head = min(agreeing(*texts), shortest - 1)
    tail = min(agreeing(texts[0][::-1], texts[1][::-1]), shortest - 1 - head)
    return [(side[head].start(), side[-1 - tail].end()) for side in words]


def _choice(options: np.ndarray) -> int | None:
    if not len(options):
        return None
    best = int(np.argmax(options))
    return TIE if best < 2 and abs(options[0] - options[1]) <= TOLERANCE else best
