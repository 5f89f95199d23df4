"""Writing an edited model as a folder that plain ``from_pretrained`` loads."""

import json
from pathlib import Path
from typing import Any

import torch

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.editing.apply import check_fit, write_rows
from conceptatlas.editing.patches import Patches
from conceptatlas.io.files import drafted
from conceptatlas.io.tables import provenance
from conceptatlas.lm.model import Model, load

_RECORD = "conceptatlas_edit.json"


def export_model(source: Path, patches: Patches, tied_output: str, target: Path) -> None:
    """Write the edit's first seed. The folder appears only once it has loaded back unchanged."""
    model, patch = Model(source, dtype="auto"), patches.of("edit", 0)
    check_fit(model, patches)
    if tied_output == "keep" and model.untie_output():
        model.config.tie_word_embeddings = False
    write_rows(model.table, patch)
    weights = model.network.state_dict()
    record = provenance(patches.table) | {"tied_output": tied_output}
    with drafted(target) as draft:
        stored = weights | _beside_the_language_model(source, model.network)
        if not model.config.tie_word_embeddings:
            # What was tied to anything else, such as the output's bias, now needs its own copy.
            stored = {name: tensor.clone() for name, tensor in stored.items()}
        model.network.save_pretrained(draft, state_dict=stored)
        model.tokenizer.save_pretrained(draft)
        (draft / _RECORD).write_text(json.dumps(record | {"token_ids": patch.token_ids.tolist()}))
        _check_reload(draft, model.network, weights)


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


def _check_reload(folder: Path, network: Any, weights: dict[str, torch.Tensor]) -> None:
    again = Model(folder, dtype="auto").network
    loaded = again.state_dict()
    changed = [name for name, tensor in weights.items() if not torch.equal(tensor, loaded[name])]
    probe = {"input_ids": torch.arange(4)[None]}
    if network.config.is_encoder_decoder:
        probe["decoder_input_ids"] = probe["input_ids"]
    with torch.no_grad():
        if changed or not torch.allclose(network(**probe).logits, again(**probe).logits, atol=1e-3):
            raise ConceptAtlasError(
                f"transformers does not load this edit of {network.name_or_path} back as it was "
                f"saved ({', '.join(changed[:3]) or 'its output differs'}). Set tied_output to "
                "'follow', or export to false."
            )
