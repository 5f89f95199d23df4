"""Settings of the alignment."""

from typing import Annotated, Any

from pydantic import Field, field_validator

from conceptatlas.alignment.measures import MEASURES, WHOLE_TABLE
from conceptatlas.core.settings import (
    Listed,
    NeighbourCounts,
    Real,
    Settings,
    Whole,
    one_of,
)

MeasureName: Any = one_of(MEASURES)


class AlignmentSettings(Settings):
    k: NeighbourCounts = (3, 5, 10, 50)
    min_shared_tokens: Annotated[Whole, Field(ge=0)] = 100
    measures: Annotated[tuple[MeasureName, ...], Listed] = ()
    ignore_case: bool = False

    @field_validator("k")
    @classmethod
    def _rising(cls, k: tuple[int, ...]) -> tuple[int, ...]:
        if not k:
            raise ValueError("give at least one k, as in [3, 5, 10, 50].")
        return tuple(sorted(set(k)))

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(["alignment", *self.measures]))

    @property
    def matrices(self) -> dict[str, tuple[str, int]]:
        """Each matrix's measure and k, by the end of its files' names."""
        pairs = ((column, k) for column in self.columns for k in self.k)
        return {
            column if column in WHOLE_TABLE else f"{column}_k{k}".removeprefix("alignment_"): (
                column,
                k,
            )
            for column, k in pairs
        }


class PublishedPair(Settings):
    """Someone else's scores for two models, to be shown beside this run's."""

    pair: tuple[str, str]
    shared_tokens: Whole | None = None
    scores: dict[Whole, Annotated[Real, Field(ge=0, le=1)]]
