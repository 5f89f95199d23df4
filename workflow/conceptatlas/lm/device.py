"""Where a model runs, and in which precision."""

import logging
from typing import Any

import torch

logger = logging.getLogger(__name__)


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
    """Multiply in float32 by oneDNN. On AMD processors, torch's own MKL is slower."""

    def __torch_function__(
        self, function: Any, types: Any, arguments: Any = (), options: Any = None
    ) -> Any:
        if function is torch.nn.functional.linear and len(arguments) == 3:
            inputs, weight, bias = arguments
            is_plain = inputs.is_cpu and inputs.dtype == weight.dtype == torch.float32
            if is_plain and torch.backends.mkldnn.is_available() and not torch.is_grad_enabled():
                return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
        return function(*arguments, **options or {})


def mixed_precision(enabled: bool) -> Any:
    """Return a context in which products use bfloat16, if that is wanted and native."""
    return torch.autocast(DEVICE, torch.bfloat16, enabled and half_type() == torch.bfloat16)
