"""Writing an edited model as a folder that plain ``from_pretrained`` loads."""

from pathlib import Path
from typing import Any

from conceptatlas.editing.apply import check_fit, write_rows
from conceptatlas.editing.patches import Patch, Patches
from conceptatlas.io.tables import provenance
from conceptatlas.lm.model import Model
from conceptatlas.lm.saving import save_model

_CARD = """# An experiment's model

This model has no verdict of its own: do not ship it unless the experiment's `verdict.txt` approves
this edit. conceptatlas changed {count:,} rows of its table, whose ids are in
`conceptatlas_edit.json`.
"""


def export_model(source: Path, patches: Patches, tied_output: str, target: Path) -> None:
    """Save the model with the edit that the experiment's first seed made."""
    model, patch = Model.as_stored(source, "language"), patches.of("edit", 0)
    check_fit(model, patches)
    record = provenance(patches.table) | {"tied_output": tied_output}
    save_patched(model, patch, record, target, _CARD.format(count=len(patch.token_ids)))


def save_patched(
    model: Model, patch: Patch, record: dict[str, Any], target: Path, card: str
) -> None:
    keeps_output = model.trained_head == "language" and record["tied_output"] == "keep"
    if keeps_output and model.untie_output():
        model.config.tie_word_embeddings = model.text_config.tie_word_embeddings = False
        # T5 scales its last hidden states only if the output layer is tied. Once the layer is
        # untied, its weights must carry that scale.
        if getattr(model.config, "scale_decoder_outputs", False):
            model.output_layer.weight.data *= model.config.d_model**-0.5
            model.config.scale_decoder_outputs = False
    write_rows(model.table, patch)
    save_model(model, record | {"token_ids": patch.token_ids.tolist()}, target, card)
