"""Loading a whole model with transformers, without running its code or unpickling unsafely."""

from pathlib import Path
from typing import Any, Literal

import torch
import transformers
from transformers.activations import NewGELUActivation

from conceptatlas.errors import ConceptAtlasError

Family = Literal["masked", "causal", "encoder_decoder"]

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
_SAFELY = {"local_files_only": True, "trust_remote_code": False}
_LANGUAGE_MODELS = {
    "masked": "AutoModelForMaskedLM",
    "causal": "AutoModelForCausalLM",
    "encoder_decoder": "AutoModelForSeq2SeqLM",
}

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def load(kind: str, folder: Path, **options: Any) -> Any:
    """Call ``from_pretrained`` on the transformers class named ``kind``."""
    try:
        return getattr(transformers, kind).from_pretrained(folder, **_SAFELY, **options)
    except (OSError, ValueError, RuntimeError) as error:
        raise ConceptAtlasError(
            f"transformers cannot load {folder} as {kind}: {str(error).splitlines()[0]} "
            "Choose a whole model of a kind that transformers knows, with no code of its own."
        ) from error


def family_of(folder: Path) -> Family:
    config = load("AutoConfig", folder)
    if config.is_encoder_decoder:
        return "encoder_decoder"
    is_masked = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
    return "masked" if is_masked and not getattr(config, "is_decoder", False) else "causal"


def load_language_model(folder: Path, dtype: Any = torch.float32) -> Any:
    """Load a model with the head that predicts tokens. A head drawn at random is refused."""
    kind = _LANGUAGE_MODELS[family_of(folder)]
    model, report = load(kind, folder, dtype=dtype, weights_only=True, output_loading_info=True)
    if missing := sorted(report["missing_keys"]):
        raise ConceptAtlasError(
            f"{folder} lacks {missing[0]} and {len(missing) - 1} more weights of a language "
            "model, so its answers would be random. Use the pretrained checkpoint."
        )
    return model.eval()


def load_body(folder: Path) -> Any:
    """Load a model without any head. Only a pooler, which no token passes, may be missing."""
    options = {"dtype": torch.float32, "weights_only": True, "output_loading_info": True}
    model, report = load("AutoModel", folder, **options)
    if missing := sorted(name for name in report["missing_keys"] if "pooler" not in name):
        raise ConceptAtlasError(
            f"{folder} lacks {missing[0]} and {len(missing) - 1} more weights, so its layers "
            "would be random. Use the whole checkpoint."
        )
    return model.eval()


def with_fused_gelu(model: Any) -> Any:
    """Compute ALBERT's and GPT-2's activation in one kernel. The function is the same."""
    for module in list(model.modules()):
        for name, child in module.named_children():
            if isinstance(child, NewGELUActivation):
                setattr(module, name, torch.nn.GELU(approximate="tanh"))
    return model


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
