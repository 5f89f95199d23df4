"""Any function from a list of texts to their scores, such as a hosted or an ONNX model."""

import sys
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from conceptatlas.auditing.output import Output
from conceptatlas.auditing.prompts import IN_A_SENTENCE, Prompt, Prompts
from conceptatlas.auditing.readout import Readout
from conceptatlas.auditing.settings import OutputSettings
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.shipped import (
    Use,
)
from conceptatlas.datasets.templates import fill
from conceptatlas.io.text import shortened
from conceptatlas.lm.cloze import Query

_TEXTS_PER_CALL = 64


class Function(Prompts):
    """A query's inputs are the bytes of its text, and a term's pieces are its words."""

    head, title, options = "function", "a function", ("label",)

    def __init__(self, model: Any, settings: OutputSettings, use: Use | None = None) -> None:
        super().__init__(model, settings, use)
        self._function, self._gives_flags = model, False
        self._width: int | None = None
        if settings.label and not settings.label.isdecimal():
            raise ConceptAtlasError(
                f"A function's scores have no names, so it has no label '{settings.label}'. Give "
                "the number of a column, counted from 0."
            )

    @classmethod
    def suits(cls, model: Any, settings: OutputSettings) -> bool:
        return callable(model)

    @property
    def longest(self) -> int:
        return sys.maxsize

    def pieces(self, terms: Sequence[str], after: str = IN_A_SENTENCE) -> list[tuple[int, ...]]:
        return [tuple(zlib.crc32(word.encode()) for word in term.split()) for term in terms]

    def encode(self, pairs: Sequence[tuple[str, str]]) -> list[Prompt]:
        texts = (fill(template, term).text.encode() for template, term in pairs)
        return [Prompt(Query(tuple(text), (), ()), (), len(text)) for text in texts]

    def batches(self, readout: Readout, queries: Sequence[Query]) -> Iterator[Sequence[Query]]:
        for first in range(0, len(queries), _TEXTS_PER_CALL):
            yield queries[first : first + _TEXTS_PER_CALL]

    def scores(self, readout: Readout, queries: Sequence[Query]) -> torch.Tensor:
        returned = self._function([bytes(query.inputs).decode() for query in queries])
        try:
            rows = np.asarray(returned.cpu() if torch.is_tensor(returned) else returned)
        except ValueError:  # rows of different lengths
            rows = np.empty(0)
        if rows.dtype.kind not in "biuf" or rows.ndim not in (1, 2) or len(rows) != len(queries):
            raise ConceptAtlasError(
                f"For {len(queries)} texts the function returned {shortened(repr(returned))}. "
                "It must return a number for each text, or a row of numbers for each."
            )
        self._gives_flags = rows.dtype.kind == "b"
        rows = rows.reshape(len(queries), -1).astype(float)
        self._width = self._width or rows.shape[1]
        if rows.shape[1] != self._width or not np.isfinite(rows).all():
            raise ConceptAtlasError(
                "The function returned a score that is not finite, or rows of changing width. "
                "Make it return the same count of plain numbers for every text."
            )
        if int(self.settings.label or 0) >= self._width:
            raise ConceptAtlasError(
                f"The function has no column {self.settings.label}: it returns {self._width}, "
                "counted from 0. Give another 'label'."
            )
        return torch.from_numpy(rows)

    def outputs(self, scores: torch.Tensor) -> list[Output]:
        """A truth value is a label, and so is the highest column of a row."""
        column = int(self.settings.label or scores.shape[-1] - 1)
        output = Output("the score", "units", lambda rows: rows[..., column])
        if self._gives_flags:
            return [
                output._replace(
                    label=lambda rows: [str(bool(flag)) for flag in rows[:, column]],
                    label_name="True",
                )
            ]
        if scores.shape[-1] > 1:
            return [
                output._replace(
                    label=lambda rows: [f"class {best}" for best in rows.argmax(-1).tolist()],
                    label_name=f"class {column}",
                )
            ]
        return [output]

    def _special_tokens(self) -> list[str]:
        return []
