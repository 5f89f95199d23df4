"""Saving a changed model as a folder that plain ``from_pretrained`` loads."""

import json
from pathlib import Path
from typing import Any

import torch
import transformers

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.layout import GENERATION_FILE, MODULES_FILE
from conceptatlas.embeddings.saved_models import CARD, RECORD, REPAIR, refuse_to_overwrite
from conceptatlas.io.files import written_folder
from conceptatlas.lm.abilities import auto_class, load
from conceptatlas.lm.model import Model
from conceptatlas.lm.saved_files import copy_from_source, save_tokenizer

_PROBE = "A test of it, in 2 or 3 words."


def save_model(model: Model, record: dict[str, Any], target: Path, card: str) -> None:
    """Save the model. Its files appear in ``target`` only once they load back as the same model."""
    refuse_to_overwrite(target, model.folder, record.get("method") == REPAIR)
    model.network.cpu().eval()
    model.round_as_stored()
    # A tokenizer saves the truncation of its last call. This call has none, and must be the last.
    probe = {"input_ids": torch.tensor([model.tokenizer(_PROBE)["input_ids"]])}
    if model.config.is_encoder_decoder and model.trained_head in ("language", "none"):
        probe["decoder_input_ids"] = probe["input_ids"]
    with torch.no_grad():
        expected, precision = model.network(**probe)[0], model.network.dtype
    with written_folder(target, last="config.json") as draft:
        _save_weights(model, draft)
        save_tokenizer(model, draft)
        if model.folder:
            copy_from_source(model, draft)
        (draft / RECORD).write_text(json.dumps(record))
        (draft / CARD).write_text(f"{card}\n{_loading(model, draft)}", encoding="utf-8")
        _check_reload(model, Model(draft, None, dtype=precision), probe, expected)


def _save_weights(model: Model, folder: Path) -> None:
    network, is_language = model.network, model.trained_head == "language"
    for name, weight in network.named_parameters():
        weight.data = weight.data.to(model.stored_type(name) or weight.dtype)
    stored = network.state_dict()
    if model.weights and is_language and model.family == "masked" and not model.adapter:
        stored |= _beside_the_language_model(model.weights, network)
    if is_language and not getattr(model.text_config, "tie_word_embeddings", False):
        # What was tied to anything else, such as the output's bias, now needs its own copy.
        stored = {name: tensor.clone() for name, tensor in stored.items()}
    # Some releases of transformers refuse to save generation settings that they load.
    generation = getattr(network, "generation_config", None)
    network.generation_config = transformers.GenerationConfig()
    network.save_pretrained(folder, state_dict=stored)
    if generation and network.can_generate():
        generation.to_json_file(folder / GENERATION_FILE)


def _loading(model: Model, folder: Path) -> str:
    """Return the part of the card that names what can load the model."""
    sentences = [
        f"Load it with transformers' `{auto_class(model.config, model.trained_head)}`, and load "
        "the tokenizer from this folder too.",
        f"That was checked with transformers {transformers.__version__}.",
        "Its settings are in the form of its source's, for the same releases of transformers."
        if model.folder
        else "Its settings are in that release's form, which transformers 4 can misread.",
    ]
    if (folder / MODULES_FILE).is_file():
        sentences.append("It also has its source's modules for sentence-transformers.")
    if model.was_untied:
        sentences.append(
            "Its output layer no longer shares the input table, and the reader must heed that. "
            "For Gemma, llama.cpp's converter and vLLM take the two as tied."
        )
    return f"## Loading\n\n{' '.join(sentences)}\n"


def _beside_the_language_model(source: Path, network: Any) -> dict[str, torch.Tensor]:
    """Return the encoder's weights that a language model has no use for, such as BERT's pooler."""
    if network.base_model is network:
        return {}
    base, report = load(
        "AutoModel", source, dtype="auto", weights_only=True, output_loading_info=True
    )
    unneeded = {*network.base_model.state_dict(), *report["missing_keys"]}
    return {
        f"{network.base_model_prefix}.{name}": tensor
        for name, tensor in base.state_dict().items()
        if name not in unneeded
    }


def _check_reload(
    model: Model, again: Model, probe: dict[str, torch.Tensor], expected: torch.Tensor
) -> None:
    loaded = again.network.state_dict()
    changed = [
        name
        for name, tensor in model.network.state_dict().items()
        if not torch.equal(tensor.to(loaded[name].dtype), loaded[name])
    ]
    with torch.no_grad():
        if not torch.allclose(expected, again.network(**probe)[0], atol=1e-3):
            changed.append("its output differs")
    has_same_tokens = again.tokenizer.get_vocab() == model.tokenizer.get_vocab()
    if (
        not has_same_tokens
        or again.tokenizer(_PROBE)["input_ids"] != probe["input_ids"][0].tolist()
    ):
        changed.append("its tokenizer differs")
    if changed:
        raise ConceptAtlasError(
            f"transformers does not load this edit of {model.network.name_or_path} back as it was "
            f"saved ({', '.join(changed[:3])}). Set tied_output to 'follow', or export to false."
        )
