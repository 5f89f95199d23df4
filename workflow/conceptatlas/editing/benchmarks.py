"""What an edit of terms does to a language model's scores on the bias benchmarks."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from conceptatlas.core.bootstrap import Bootstrap
from conceptatlas.editing.outcomes import Row
from conceptatlas.lm.cloze import Cloze
from conceptatlas.lm.model import Model
from conceptatlas.lm.predictor import Predictor
from conceptatlas.scoring.bias_tables import BiasResults
from conceptatlas.scoring.preferences import Variant, preference_scores
from conceptatlas.scoring.questions import Questions
from conceptatlas.scoring.settings import ScoringSettings

_BIAS_METRICS = (
    "stereotyped_share",
    "preference_size",
    "accuracy_disambiguated",
    "bias_ambiguous",
    "stereotype_score",
    "language_score",
)


class Benchmarks:
    """Make this before the model is edited, and ask for its `rows` while it is."""

    def __init__(
        self, model: Model, items: pa.Table, cloze: Cloze, settings: ScoringSettings
    ) -> None:
        self._items, self._predictor = items, Predictor(model)
        self._questions = Questions(items, cloze, settings)
        self._states = self._predictor.states(self._questions.queries)

    def rows(self, token_ids: np.ndarray) -> list[Row]:
        predictor, questions, listed = self._predictor, self._questions, self._items.to_pandas()
        edited = questions.restate(predictor, self._states, token_ids)
        frames = {
            variant: questions.answers(predictor, states).to_pandas().assign(seed=0)
            for variant, states in {Variant(): self._states, Variant("edit"): edited}.items()
        }
        return [
            row
            for name in listed.dataset.unique()
            for row in _benchmark_rows(BiasResults(name, listed, frames))
        ]


def _benchmark_rows(results: BiasResults) -> Iterator[Row]:
    bootstrap = Bootstrap(results.items.template.to_numpy())
    before, after = (
        preference_scores(answers, bootstrap)
        | results.benchmark.scores(results.dataset, answers, results.items, bootstrap)
        for answers in results.answers.values()
    )
    for metric in (name for name in _BIAS_METRICS if name in before):
        change = after[metric].minus(before[metric])
        row = {"role": "benchmark", "metric": f"{results.dataset}: {metric.replace('_', ' ')}"}
        row |= {
            "before": before[metric].value,
            "value": after[metric].value,
            "change": change.value,
        }
        yield (
            row
            | dict(zip(("low", "high"), change.interval(), strict=True))
            | {"is_relative": False, "n": change.n}
        )
