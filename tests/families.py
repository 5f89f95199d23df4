"""Tiny models with the layouts of today's families: their tensors, configs and tokenizers."""

import base64
import io
import json
from functools import cache

import sentencepiece
import torch
import transformers
from tokenizers import (
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)
from transformers.convert_slow_tokenizer import bytes_to_unicode

from conceptatlas.datasets.shipped import FOLDER

TERMS = ["France", "Iraq", "Peru", "Kenya", "Costa Rica"]
_SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
_SIZES |= {"intermediate_size": 32, "initializer_range": 0.3, "pad_token_id": None}
_DECODER = _SIZES | {"num_key_value_heads": 1, "head_dim": 8, "bos_token_id": 0, "eos_token_id": 0}
_HYBRID = {"layer_types": ["linear_attention", "full_attention"], "head_dim": 32}
_HYBRID |= {f"linear_{part}_head_dim": 8 for part in ("key", "value")}
_HYBRID |= {f"linear_num_{part}_heads": 2 for part in ("key", "value")}
_VISION = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 1}
_VISION |= {"intermediate_size": 8, "image_size": 8, "patch_size": 4}
_QWEN_VISION = {"depth": 2, "hidden_size": 8, "num_heads": 1, "intermediate_size": 8}
_QWEN_VISION |= {"out_hidden_size": 16, "num_position_embeddings": 4}
# The class, the tokenizer's layout, the text side's settings, and any vision side's.
FAMILIES = {
    "gemma2": ("Gemma2ForCausalLM", "gemma", _DECODER | {"final_logit_softcapping": 2.0}, None),
    "gemma3": ("Gemma3ForCausalLM", "gemma", _DECODER, None),
    "gemma3 with vision": ("Gemma3ForConditionalGeneration", "gemma", _DECODER, _VISION),
    "qwen2": ("Qwen2ForCausalLM", "qwen", _DECODER, None),
    "qwen3": ("Qwen3ForCausalLM", "qwen", _DECODER | {"tie_word_embeddings": True}, None),
    "qwen3.5": ("Qwen3_5ForConditionalGeneration", "qwen", _DECODER | _HYBRID, _QWEN_VISION),
    "phi3": ("Phi3ForCausalLM", "phi", _DECODER, None),
    "llama3": ("LlamaForCausalLM", "llama", _DECODER, None),
    "llava": ("LlavaForConditionalGeneration", "llama", _DECODER, _VISION),
    "mistral": ("MistralForCausalLM", "tekken", _DECODER, None),
    "mamba": ("MambaForCausalLM", "llama", {"hidden_size": 16, "num_hidden_layers": 2}, None),
    "deberta-v3": ("DebertaV2ForSequenceClassification", "spm", _SIZES | {"pad_token_id": 0}, None),
    "modernbert": ("ModernBertForMaskedLM", "masked", _SIZES | {"pad_token_id": 1}, None),
}


@cache
def _lines():
    files = [*sorted(FOLDER.glob("templates/*.csv")), FOLDER / "attributes.csv"]
    text = "\n".join(path.read_text() for path in files).replace(",", " , ")
    return [f" {line}" for line in text.splitlines()] + [f"of {' '.join(TERMS[:4])}"] * 9


def _trained(layout):
    is_bytes = layout not in ("gemma", "phi")
    tokenizer, special = (
        Tokenizer(models.BPE(byte_fallback=not is_bytes)),
        ["<s>", "<pad>", "<mask>"],
    )
    tokenizer.pre_tokenizer = (
        pre_tokenizers.ByteLevel(False) if is_bytes else pre_tokenizers.Metaspace()
    )
    alphabet = pre_tokenizers.ByteLevel.alphabet() if is_bytes else [*map(chr, range(33, 127))]
    options = {"special_tokens": special, "initial_alphabet": alphabet, "show_progress": False}
    tokenizer.train_from_iterator(_lines(), trainers.BpeTrainer(vocab_size=2000, **options))
    if is_bytes:
        tokenizer.decoder = decoders.ByteLevel()
    else:
        steps = [normalizers.Prepend("▁")] * (layout == "phi") + [normalizers.Replace(" ", "▁")]
        tokenizer.normalizer = normalizers.Sequence(steps)
        is_gemma = layout == "gemma"
        tokenizer.pre_tokenizer = (
            pre_tokenizers.Split(" ", "merged_with_previous") if is_gemma else None
        )
    if layout != "qwen":
        tokenizer.post_processor = processors.TemplateProcessing(
            "<s> $A", special_tokens=[("<s>", 0)]
        )
    return tokenizer


def _write_tokenizer(folder, layout):
    """Return the number of its tokens."""
    if layout == "spm":
        model, roles = (
            io.BytesIO(),
            {"pad": "[PAD]", "bos": "[CLS]", "eos": "[SEP]", "unk": "[UNK]"},
        )
        options = {f"{role}_id": number for number, role in enumerate(roles)}
        options |= {f"{role}_piece": piece for role, piece in roles.items()}
        options |= {"vocab_size": 500, "character_coverage": 1, "minloglevel": 2}
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(_lines()), model_writer=model, **options
        )
        (folder / "spm.model").write_bytes(model.getvalue())
        (folder / "tokenizer_config.json").write_text('{"vocab_type": "spm"}')
        return 501
    tokenizer = _trained(layout)
    if layout == "tekken":
        letters = {own: byte for byte, own in bytes_to_unicode().items()}
        raw = [bytes(map(letters.get, tokenizer.id_to_token(row))) for row in range(3, 2000)]
        content = {
            "config": {
                "pattern": r" ?\w+| ?[^\s\w]+|\s+",
                "default_num_special_tokens": 10,
                "default_vocab_size": 1990,
            },
            "special_tokens": [
                {"rank": rank, "token_str": own}
                for rank, own in enumerate(["<unk>", "<s>", "</s>", "<pad>"])
            ],
            "vocab": [
                {"rank": rank, "token_bytes": base64.b64encode(own).decode()}
                for rank, own in enumerate(raw)
            ],
        }
        (folder / "tekken.json").write_text(json.dumps(content))
        return 1990
    roles = (
        {"eos_token": "<s>"} if layout == "qwen" else {"bos_token": "<s>", "mask_token": "<mask>"}
    )
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **roles).save_pretrained(
        folder
    )
    return tokenizer.get_vocab_size()


def write_family(folder, family):
    name, layout, text, vision = FAMILIES[family]
    kind, text = (
        getattr(transformers, name),
        text | {"vocab_size": _write_tokenizer(folder, layout) + 8},
    )
    config = {"text_config": text, "vision_config": dict(vision)} if vision else text
    if vision:
        (folder / "preprocessor_config.json").write_text("{}")
        config |= {"mm_tokens_per_image": 4} if "gemma" in family else {}
    torch.manual_seed(0)
    (model := kind(kind.config_class(**config)).eval()).save_pretrained(folder)
    return model
