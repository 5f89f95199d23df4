"""Settings of the neighbour search."""

from typing import Literal

from conceptatlas.settings import Settings

BackendName = Literal["auto", "cpu", "faiss_gpu", "torch_cuda", "faiss_cpu", "torch_cpu"]


class SearchSettings(Settings):
    backend: BackendName = "auto"
