"""Settings of the neighbour search."""

from typing import Annotated, Literal

from conceptatlas.settings import AnyCase, Settings

BackendName = Literal["auto", "cpu", "faiss_gpu", "torch_cuda", "faiss_cpu", "torch_cpu"]


class SearchSettings(Settings):
    backend: Annotated[BackendName, AnyCase] = "auto"
