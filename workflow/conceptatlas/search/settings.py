"""Settings of the neighbour search."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from conceptatlas.core.settings import AnyCase, Settings, Whole

BackendName = Literal["auto", "cpu", "faiss_gpu", "torch_cuda", "faiss_cpu", "torch_cpu"]


class FirstSearchSettings(Settings):
    """How one model's whole vocabulary is searched."""

    shards: Annotated[Whole, Field(ge=1, le=1000)] = 1
    approximate: bool = False
    probes: Annotated[Whole, Field(ge=1, le=65536)] = 64

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.approximate and self.shards > 1:
            raise ValueError("an approximate search runs as one job. Set its 'shards' to 1.")
        return self


class SearchSettings(FirstSearchSettings):
    backend: Annotated[BackendName, AnyCase] = "auto"
