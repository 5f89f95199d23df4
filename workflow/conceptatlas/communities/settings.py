"""Settings of the hierarchy."""

from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from conceptatlas.core.settings import AnyCase, NeighbourCounts, Real, Settings, Whole

AlgorithmName = Literal[
    "louvain",
    "networkx_louvain",
    "leiden",
    "label_propagation",
    "infomap",
    "walktrap",
    "greedy_modularity",
    "surprise",
    "cpm",
]
# Each run holds a copy of the graph and of its largest community's rows.
MOST_RUNS_AT_ONCE = 4
_TAKE_MAX_LEVELS = ("louvain", "networkx_louvain")
_TAKE_RESOLUTION = (*_TAKE_MAX_LEVELS, "leiden", "cpm")


class HierarchySettings(Settings):
    k: NeighbourCounts = (100, 75, 50, 25, 12, 6)
    algorithm: Annotated[AlgorithmName, AnyCase] = "louvain"
    seed: Annotated[Whole, Field(ge=0, lt=2**32)] = 0
    resolution: Annotated[Real, Field(gt=0)] = 1.0
    max_levels: Annotated[Whole, Field(ge=1, le=1000)] | None = None
    consensus_runs: Annotated[Whole, Field(ge=2, le=1000)] | None = None

    @field_validator("k")
    @classmethod
    def _falling(cls, k: tuple[int, ...]) -> tuple[int, ...]:
        if not k or k[-1] < 2 or any(upper <= lower for upper, lower in pairwise(k)):
            raise ValueError(
                f"{list(k)} must fall from each level to the next and stay at 2 or more "
                "(k counts the token itself), as in [100, 50, 6]."
            )
        return k

    @model_validator(mode="after")
    def _options_apply(self) -> Self:
        for option, is_set, takers in (
            ("max_levels", self.max_levels is not None, _TAKE_MAX_LEVELS),
            ("resolution", self.resolution != 1, _TAKE_RESOLUTION),
        ):
            if is_set and self.algorithm not in takers:
                raise ValueError(
                    f"the algorithm {self.algorithm} has no {option}. Remove that key, "
                    f"or use one of: {', '.join(takers)}."
                )
        return self
