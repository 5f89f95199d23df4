"""What a model can be used for, told from its config before any weight is at hand."""

from collections.abc import Iterable
from copy import deepcopy
from pathlib import Path
from typing import Any, Literal

import transformers
from transformers.models.auto import modeling_auto

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.layout import MODULES_FILE

Head = Literal["language", "none", "tokens", "sequence", "spans"]
Use = Head | Literal["audit"]
Family = Literal["masked", "causal", "encoder_decoder"]

# Each head's Auto class, the list of the architectures that have it, and what needs it.
_CLASSES = {
    "masked": ("ForMaskedLM", "FOR_MASKED_LM_", "a language model's scores"),
    "causal": ("ForCausalLM", "FOR_CAUSAL_LM_", "a language model's scores"),
    "encoder_decoder": ("ForSeq2SeqLM", "FOR_SEQ_TO_SEQ_CAUSAL_LM_", "a language model's scores"),
    "vision": ("ForImageTextToText", "FOR_IMAGE_TEXT_TO_TEXT_", "a language model's scores"),
    "none": ("", "", "layers"),
    "tokens": ("ForTokenClassification", "FOR_TOKEN_CLASSIFICATION_", "tagging"),
    "sequence": ("ForSequenceClassification", "FOR_SEQUENCE_CLASSIFICATION_", "GLUE and SuperGLUE"),
    "spans": ("ForQuestionAnswering", "FOR_QUESTION_ANSWERING_", "SQuAD"),
}
_SAVED_HEADS: dict[str, Head] = {
    "ForSequenceClassification": "sequence",
    "ForTokenClassification": "tokens",
    "ForQuestionAnswering": "spans",
    "ForMultipleChoice": "spans",
    "LMHeadModel": "language",
    "MarianMTModel": "language",
    "Model": "none",
}

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def load(kind: str, folder: Path, **options: Any) -> Any:
    """Call ``from_pretrained`` on the transformers class named ``kind``."""
    try:
        return getattr(transformers, kind).from_pretrained(
            folder, local_files_only=True, trust_remote_code=False, **options
        )
    except Exception as error:  # each architecture and file format fails in its own way
        if isinstance(error, MemoryError):
            raise
        reason = (str(error).strip() or repr(error)).splitlines()[0]
        raise ConceptAtlasError(
            f"transformers cannot load {folder} as {kind}: {reason} "
            "Choose a whole model of a kind that transformers knows, with no code of its own."
        ) from error


def load_tokenizer(folder: Path, kind: str = "AutoTokenizer", **options: Any) -> Any:
    # Mistral's own class cannot say where its tokens lie in a text.
    plain = {"mistral_format": False} if (folder / "tekken.json").is_file() else {}
    return load(kind, folder, **plain, **options)


def family_of(config: Any) -> Family:
    if config.is_encoder_decoder:
        return "encoder_decoder"
    is_masked = _has(config, "masked") and not getattr(config, "is_decoder", False)
    return "masked" if is_masked else "causal"


def head_of(architecture: str) -> Head:
    """Return the head that a class has.

    An old checkpoint that names no class is taken to have a language-model head.
    """
    ending = next((end for end in _SAVED_HEADS if architecture.endswith(end)), None)
    return _SAVED_HEADS[ending] if ending else "language"


def auto_class(config: Any, head: Head) -> str:
    """Name the class that loads this head. A vision-language model keeps its vision."""
    if head == "none" and any(name.endswith("EncoderModel") for name in config.architectures or ()):
        return "AutoModelForTextEncoding"  # such as T5 without its decoder
    kind: str = family_of(config) if head == "language" else head
    if head == "language" and config.get_text_config() is not config and _has(config, "vision"):
        kind = "vision"
    if not _has(config, kind):
        raise ConceptAtlasError(
            f"transformers has no AutoModel{_CLASSES[kind][0]} for the architecture "
            f"'{config.model_type}', so this model cannot be used for {_CLASSES[kind][2]}. "
            "Take that out of its study or experiment, or choose another model."
        )
    return f"AutoModel{_CLASSES[kind][0]}"


def refuse_unauditable(architecture: str) -> None:
    if (head := head_of(architecture)) not in ("language", "sequence", "tokens"):
        lack = "no head" if head == "none" else "a head that an audit cannot read"
        raise ConceptAtlasError(
            f"This model is a {architecture}, which has {lack}, so it has no output to audit. "
            "Choose a classifier or a language model with its head. To audit this one as an "
            "embedder, give a 'query'."
        )


def refuse_quantised(config: Any) -> None:
    """Pass on transformers' own account of what a quantised model lacks on this machine."""
    settings = getattr(config, "quantization_config", None) or {}
    if not isinstance(settings, dict) or not settings:
        return
    fix = "Use its unquantised release. Its input table can be read if that is not quantised."
    is_bitsandbytes = settings.get("load_in_4bit") or settings.get("load_in_8bit")
    if not (method := settings.get("quant_method", is_bitsandbytes and "bitsandbytes")):
        raise ConceptAtlasError(
            f"This model is quantised for MLX, which transformers cannot run. {fix}"
        )
    from transformers.quantizers import AutoHfQuantizer

    try:
        quantiser = AutoHfQuantizer.from_config(dict(settings), pre_quantized=True)
        quantiser.validate_environment(device_map=None, weights_only=True)
    except (ImportError, RuntimeError, TypeError, ValueError) as error:
        raise ConceptAtlasError(
            f"This model is quantised with {str(method).upper()}, and cannot run here. "
            f"transformers says: {' '.join(str(error).split()).rstrip('.')}. {fix}"
        ) from None


def reserved_positions(config: Any) -> int:
    """RoBERTa and its relatives number a text's positions from after the padding's id."""
    import torch

    with torch.device("meta"):  # The meta device builds the layers without their weights.
        network = transformers.AutoModel.from_config(deepcopy(config), trust_remote_code=False)
    table = getattr(getattr(network, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    return 0 if padding is None else padding + 1


def check_uses(folder: Path, uses: Iterable[Use]) -> None:
    """Raise what loading the model for each of these would."""
    config = load("AutoConfig", folder)
    refuse_quantised(config)
    architecture = next(iter(config.architectures or []), "")
    for use in uses:
        if use == "audit" and not (folder / MODULES_FILE).is_file():
            refuse_unauditable(architecture)
        # A masked model's language head has weights besides the table, which a tuned one has lost.
        is_tuned = head_of(architecture) in ("sequence", "tokens", "spans")
        if use == "language" and is_tuned and family_of(config) == "masked":
            raise ConceptAtlasError(
                f"This model is a {architecture}, which has no language-model head to score "
                "text with. Use its pretrained checkpoint, or study it with 'audit' and 'edit'."
            )
        auto_class(config, head_of(architecture) if use == "audit" else use)


def _has(config: Any, kind: str) -> bool:
    return config.model_type in getattr(modeling_auto, f"MODEL_{_CLASSES[kind][1]}MAPPING_NAMES")
