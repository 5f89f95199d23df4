"""Saving a changed model as a folder that plain ``from_pretrained`` loads."""

import json
import shutil
from pathlib import Path
from typing import Any

import torch

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.layout import PROCESSOR_FILE
from conceptatlas.io.files import drafted
from conceptatlas.lm.abilities import load
from conceptatlas.lm.model import Model

RECORD = "conceptatlas_edit.json"


def refuse_to_overwrite(target: Path, source: Path | None) -> None:
    """Only an empty folder, or one that an earlier save wrote, may be replaced."""
    is_free = not target.exists() or (target.is_dir() and not any(target.iterdir()))
    if not is_free and (not (target / RECORD).is_file() or (source and target == source.resolve())):
        raise ConceptAtlasError(
            f"{target} holds other files, which would be lost. Give a new folder."
        )


def save_model(
    model: Model,
    source: Path | None,
    record: dict[str, Any],
    target: Path,
    card: str = "",
) -> None:
    """The folder appears only once it has loaded back unchanged."""
    is_language = model.trained_head == "language"
    weights = model.network.cpu().eval().state_dict()
    # Before saving, since a tokenizer would store the truncation of its last call.
    probe = torch.tensor([model.tokenizer("a test of it")["input_ids"]])
    with drafted(target) as draft:
        has_more = source and is_language and model.family == "masked" and not model.adapter
        stored = weights | (
            _beside_the_language_model(model.weights, model.network) if has_more else {}
        )
        if is_language and not getattr(model.text_config, "tie_word_embeddings", False):
            # What was tied to anything else, such as the output's bias, now needs its own copy.
            stored = {name: tensor.clone() for name, tensor in stored.items()}
        model.network.save_pretrained(draft, state_dict=stored)
        model.tokenizer.save_pretrained(draft)
        for file in model.weights.iterdir() if source else ():
            if PROCESSOR_FILE.fullmatch(file.name):  # a vision-language model's
                shutil.copyfile(file, draft / file.name)
        (draft / RECORD).write_text(json.dumps(record))
        if card:
            (draft / "README.md").write_text(card, encoding="utf-8")
        _check_reload(draft, model, weights, {"input_ids": probe})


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
    folder: Path, model: Model, weights: dict[str, torch.Tensor], probe: dict[str, torch.Tensor]
) -> None:
    network, again = model.network, Model.as_stored(folder).network
    loaded = again.state_dict()
    changed = [name for name, tensor in weights.items() if not torch.equal(tensor, loaded[name])]
    if network.config.is_encoder_decoder and model.trained_head in ("language", "none"):
        probe["decoder_input_ids"] = probe["input_ids"]
    with torch.no_grad():
        if changed or not torch.allclose(network(**probe)[0], again(**probe)[0], atol=1e-3):
            raise ConceptAtlasError(
                f"transformers does not load this edit of {network.name_or_path} back as it was "
                f"saved ({', '.join(changed[:3]) or 'its output differs'}). Set tied_output to "
                "'follow', or export to false."
            )
