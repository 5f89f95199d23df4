"""A classifier or a regressor of single texts."""

from collections.abc import Sequence
from typing import Any, ClassVar

import torch

from conceptatlas.auditing.output import Output, log_odds
from conceptatlas.auditing.prompts import Prompts
from conceptatlas.auditing.readout import Readout
from conceptatlas.auditing.settings import OutputSettings
from conceptatlas.core.errors import ConceptAtlasError, did_you_mean
from conceptatlas.datasets.shipped import Use
from conceptatlas.lm.cloze import Query
from conceptatlas.lm.model import Description

_INDEPENDENT = ("multi_label_classification", "regression")


class Classifier(Prompts):
    head, title = "sequence", "a classifier"
    options: ClassVar[tuple[str, ...]] = ("label",)

    def __init__(
        self, model: Description, settings: OutputSettings, use: Use | None = None
    ) -> None:
        super().__init__(model, settings, use)
        listed = ((int(column), str(name)) for column, name in model.config.id2label.items())
        for column, name in sorted(listed):
            self.labels.setdefault(self._plain(name), []).append(column)
        self.label = self._chosen_label()

    @classmethod
    def suits(cls, model: Any, settings: OutputSettings) -> bool:
        return bool(model.trained_head == cls.head)

    def label_named(self, name: str) -> str | None:
        """Find a label by its name in any letter case."""
        names = {label.casefold(): label for label in self.labels}
        return names.get(name.casefold()) or names.get(self._plain(name.upper()).casefold())

    def label_numbered(self, number: int) -> str | None:
        return next((label for label, columns in self.labels.items() if number in columns), None)

    def scores(self, readout: Readout, queries: Sequence[Query]) -> torch.Tensor:
        return readout.by_label(readout.logits(queries))

    def outputs(self, scores: torch.Tensor) -> list[Output]:
        """Return each of a model's independent labels, unless one is named."""
        names = [*self.labels]
        if len(names) > 1 and not self.label and self.model.config.problem_type in _INDEPENDENT:
            return [self.output_of(name)._replace(is_one_of_several=True) for name in names]
        return [self.output_of(self.label or names[-1])]

    def output_of(self, name: str) -> Output:
        names = [*self.labels]
        column = names.index(name)
        if self.has_independent_labels:
            return Output(
                name,
                "logits",
                lambda rows: rows[..., column],
                lambda rows: [name if row[column] > 0 else f"not {name}" for row in rows.tolist()],
                name,
            )
        if len(names) == 1 or self.model.config.problem_type == "regression":
            title = name if len(names) > 1 else "the score"
            return Output(title, "units", lambda rows: rows[..., column])
        return log_odds(names, name)

    def _plain(self, label: str) -> str:
        return label

    def _chosen_label(self) -> str | None:
        if (wanted := self.settings.label) is None:
            return None
        numbered = self.label_numbered(int(wanted)) if wanted.isdecimal() else None
        if found := self.label_named(wanted) or numbered:
            return found
        raise ConceptAtlasError(
            f"This model has no label '{wanted}'.{did_you_mean(wanted, self.labels)} "
            f"Choose among: {', '.join([*self.labels][:50])}."
        )
