"""Settings of the alignment."""

from typing import Annotated

from pydantic import Field, field_validator

from conceptatlas.settings import NeighbourCounts, Real, Settings, Whole


class AlignmentSettings(Settings):
    k: NeighbourCounts = (3, 5, 10, 50)
    min_shared_tokens: Annotated[Whole, Field(ge=0)] = 100

    @field_validator("k")
    @classmethod
    def _rising(cls, k: tuple[int, ...]) -> tuple[int, ...]:
        if not k:
            raise ValueError("give at least one k, as in [3, 5, 10, 50].")
        return tuple(sorted(set(k)))


class PublishedPair(Settings):
    """Someone else's scores for two models, to be shown beside this run's."""

    pair: tuple[str, str]
    shared_tokens: Whole | None = None
    scores: dict[Whole, Annotated[Real, Field(ge=0, le=1)]]
