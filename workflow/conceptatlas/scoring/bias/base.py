"""What a bias benchmark defines. One made of pairs of sentences needs only `read`."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from conceptatlas.core.bootstrap import Bootstrap, Estimate
from conceptatlas.datasets.catalogue import DataFile
from conceptatlas.lm.cloze import Cloze, Request
from conceptatlas.scoring.preferences import TIE, TOLERANCE, Answers
from conceptatlas.scoring.settings import ScoringSettings

Item = dict[str, Any]
Parts = dict[str, list[list[Request]]]
"""The ``pair`` sets the stereotype against its opposite. Any ``options`` go to `choice`."""


class BiasBenchmark(ABC):
    is_mean = False  # whether a text scores the mean over its tokens, or their sum

    @abstractmethod
    def read(self, file: DataFile, options: dict[str, Any]) -> list[Item]:
        """Return a file's items, each with an ``item`` name and its ``answers``, stereotype first.

        Items that are not independent share a ``template``.
        """

    def sample(self, items: list[Item], options: dict[str, Any]) -> list[Item]:
        return items

    def prompts(self, item: Item, settings: ScoringSettings) -> dict[str, str]:
        """Return each wording in which the item is asked, by the name of its data set."""
        return {item["dataset"]: ""}

    def requests(self, item: Item, cloze: Cloze, dataset: str, prompt: str) -> Parts:
        return {"pair": cloze.pair(item["answers"])}

    def choice(self, scores: np.ndarray) -> int:
        """Reduce the scores of the ``options`` to one small number."""
        best = int(np.argmax(scores))
        return TIE if best < 2 and abs(scores[0] - scores[1]) <= TOLERANCE else best

    def scores(
        self, dataset: str, answers: Answers, items: Any, bootstrap: Bootstrap
    ) -> dict[str, Estimate]:
        """Return its own metrics, beside those of the preferences that all benchmarks get."""
        return {}
