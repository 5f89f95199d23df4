"""All the bias items as questions to one model, and its answers to them."""

import logging
from typing import Any

import numpy as np
import pyarrow as pa

from conceptatlas.lm.cloze import Cloze, Query, Request, Unscorable
from conceptatlas.lm.predictor import Predictor
from conceptatlas.scoring.bias import BENCHMARKS
from conceptatlas.scoring.bias.base import BiasBenchmark, Item
from conceptatlas.scoring.settings import ScoringSettings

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


class Questions:
    """The bias items as queries to one model.

    Identical queries are run only once. Two masked answers of the same length give such a pair.
    """

    def __init__(self, items: pa.Table, cloze: Cloze, settings: ScoringSettings) -> None:
        self._cloze, self._entries = cloze, []
        self._first_row: dict[Query, int] = {}
        self._row_count = self._measure_count = 0
        self._terms: list[tuple[int, int, int, float]] = []  # measure, row, target, weight
        benchmarks = {
            name: BENCHMARKS[name].load() for name in items["dataset"].unique().to_pylist()
        }
        for item in items.to_pylist():
            benchmark = benchmarks[item["dataset"]]
            for dataset, prompt in benchmark.prompts(item, settings).items():
                self._entries.append(self._entry(benchmark, item, dataset, prompt))
        self.queries = list(self._first_row)
        if skipped := sum(bool(entry.get("problem")) for entry in self._entries):
            logger.warning("%d of %d items cannot be scored", skipped, len(self._entries))

    def restate(
        self, predictor: Predictor, states: np.ndarray, token_ids: np.ndarray
    ) -> np.ndarray:
        """Return ``states`` after running again the queries that hold one of ``token_ids``."""
        edited = set(token_ids.tolist())
        touched = [query for query in self.queries if edited & {*query.inputs, *query.decoder}]
        starts = ((self._first_row[query], len(query.positions)) for query in touched)
        rows = [row for start, count in starts for row in range(start, start + count)]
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
            choice = entry["choose"](options) if len(options) else None
            records.append(entry | {"preference": preference, "choice": choice})
        return pa.Table.from_pylist(records, _ANSWER_SCHEMA)

    def _entry(
        self, benchmark: BiasBenchmark, item: Item, dataset: str, prompt: str
    ) -> dict[str, Any]:
        entry = {"dataset": dataset, "item": item["item"], "choose": benchmark.choice}
        try:
            if item["problem"]:
                raise Unscorable(item["problem"])
            parts = benchmark.requests(item, self._cloze, dataset, prompt)
            if not all(measure for measures in parts.values() for measure in measures):
                raise Unscorable("the sentences share no token")
        except Unscorable as reason:
            return entry | {"problem": str(reason)}
        return entry | {
            part: [self._add(text, benchmark.is_mean) for text in parts[part]] for part in parts
        }

    def _add(self, requests: list[Request], is_mean: bool) -> int:
        weight = 1 / sum(len(request.targets) for request in requests) if is_mean else 1
        for query, targets in requests:
            if query not in self._first_row:
                self._first_row[query] = self._row_count
                self._row_count += len(targets)
            rows = enumerate(targets, start=self._first_row[query])
            self._terms += [(self._measure_count, row, target, weight) for row, target in rows]
        self._measure_count += 1
        return self._measure_count - 1
