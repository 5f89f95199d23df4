"""Where a model runs, and in which precision."""

import logging
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch

logger = logging.getLogger(__name__)

# Once glibc has freed a block of this size, it keeps smaller ones for reuse. Otherwise every
# layer's memory would go back to the system, and be fetched again page by page.
torch.empty(31 * 2**20, dtype=torch.uint8)


def _device() -> str:
    if not torch.cuda.is_available():
        return "cpu"
    try:
        torch.ones(2, device="cuda").sum().item()
    except RuntimeError as error:  # as on a card that is too old for this build
        logger.warning("torch cannot use the GPU, so models run on the CPU: %s", error)
        return "cpu"
    return "cuda"


DEVICE = _device()
_ONEDNN_IS_FASTER = (
    torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
)


def half_type() -> Any:
    """Return the 16-bit type that this hardware computes in, or None."""
    if DEVICE == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else None


def hardware() -> dict[str, str]:
    """Describe what decides a model's rounding here, for a result's provenance."""
    return {"device": DEVICE, "mixed_precision_type": str(half_type() or torch.float32)}


class FastProducts(torch.overrides.TorchFunctionMode):
    """Multiply in float32 by oneDNN if there is AVX-512, which MKL leaves unused on AMD."""

    def __torch_function__(
        self, function: Any, types: Any, arguments: Any = (), options: Any = None
    ) -> Any:
        product = None
        if function is torch.nn.functional.linear and len(arguments) == 3:
            product = arguments
        elif function is torch.addmm and not options and arguments[0].dim() == 1:  # as in GPT-2
            bias, inputs, weight = arguments
            product = inputs, weight.T, bias
        if product and _is_plain(*product[:2]):
            return torch.ops.mkldnn._linear_pointwise(*product, "none", [], "")
        return function(*arguments, **options or {})


def _is_plain(inputs: torch.Tensor, weight: torch.Tensor) -> bool:
    if torch.is_grad_enabled() or torch.is_autocast_enabled("cpu"):
        return False
    is_float32 = inputs.dtype == weight.dtype == torch.float32
    return is_float32 and inputs.is_cpu and _ONEDNN_IS_FASTER


def map_batches(work: Callable[[Any], Any], batches: Iterable[Any], apart: bool) -> list[Any]:
    """Run each batch without gradients. With ``apart``, each thread takes batches of its own.

    The products of a small model are too small for several threads to share one well.
    """

    def run(batch: Any) -> Any:
        with torch.no_grad(), FastProducts():
            return work(batch)

    if not apart or (threads := torch.get_num_threads()) == 1:
        return [*map(run, batches)]
    try:
        with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            return [*pool.map(run, batches)]
    finally:
        torch.set_num_threads(threads)


def mixed_precision(enabled: bool) -> Any:
    """Return a context in which products use bfloat16, if that is wanted and native."""
    return torch.autocast(DEVICE, torch.bfloat16, enabled and half_type() == torch.bfloat16)
