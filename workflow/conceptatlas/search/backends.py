"""Choosing the back end that proposes candidates."""

import logging
from functools import partial

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.core.gpu import gpu_fault, has_cuda_device
from conceptatlas.search import cpu_backend
from conceptatlas.search.exact import Backend
from conceptatlas.search.settings import BackendName

logger = logging.getLogger(__name__)

_GPU_ORDER: tuple[BackendName, ...] = ("faiss_gpu", "torch_cuda")


def choose_backend(name: BackendName, turn: int = 0) -> Backend:
    """Return the named back end; for "auto", the first usable of FAISS GPU, torch CUDA and CPU.

    Where there are several GPUs, each ``turn`` takes the next.
    """
    if name != "auto":
        backend = _load(name, turn)
        logger.info("search back end: %s", name)
        return backend
    reasons = []
    if has_cuda_device():
        for candidate in _GPU_ORDER:
            try:
                backend = _load(candidate, turn)
            except ConceptAtlasError as error:
                reasons.append(str(error))
            else:
                logger.info("search back end: %s (auto)", candidate)
                return backend
    logger.info("search back end: cpu (auto: %s)", " ".join(reasons) or "no CUDA device")
    return cpu_backend.propose


def _load(name: BackendName, turn: int) -> Backend:
    if name == "cpu":
        return cpu_backend.propose
    on_gpu = name in _GPU_ORDER
    if on_gpu and has_cuda_device() and (fault := gpu_fault(name)):
        raise ConceptAtlasError(
            f"The search back end {name} fails on this GPU ({fault}). It needs the 'gpu' extra, "
            "and a card and driver that its CUDA build supports. Or choose the back end 'cpu'."
        )
    try:
        if name.startswith("faiss"):
            from conceptatlas.search.faiss_backend import gpu_count, propose
        else:
            from conceptatlas.search.torch_backend import gpu_count, propose
    except (ImportError, OSError, RuntimeError) as error:
        raise ConceptAtlasError(
            f"The search back end {name} cannot be loaded ({error}). Install conceptatlas with "
            f"its '{'gpu' if on_gpu else 'cpu'}' extra, or choose the back end 'cpu'."
        ) from error
    if on_gpu and not gpu_count():
        raise ConceptAtlasError(
            f"The search back end {name} finds no GPU. Run on a CUDA machine with the 'gpu' "
            "extra installed, or choose the back end 'cpu'."
        )
    return partial(propose, gpu=turn % gpu_count() if on_gpu else None)
