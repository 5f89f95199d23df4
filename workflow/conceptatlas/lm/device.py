"""Where a model runs, and in which precision."""

from typing import Any

import torch

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def half_type() -> Any:
    """Return the 16-bit type that this hardware computes in, or None."""
    if DEVICE == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else None


def hardware() -> dict[str, str]:
    """Describe what decides a model's rounding here, for a result's provenance."""
    return {"device": DEVICE, "mixed_precision_type": str(half_type() or torch.float32)}


def mixed_precision(enabled: bool) -> Any:
    """Return a context in which products use bfloat16, if that is wanted and native."""
    return torch.autocast(DEVICE, torch.bfloat16, enabled and half_type() == torch.bfloat16)
