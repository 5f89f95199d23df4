"""Writing an edited model as a folder that plain ``from_pretrained`` loads."""

from pathlib import Path
from typing import Any

from conceptatlas.editing.apply import check_fit, write_rows
from conceptatlas.editing.patches import Patch, Patches
from conceptatlas.io.tables import provenance
from conceptatlas.lm.model import Model
from conceptatlas.lm.saving import save_model


def export_model(source: Path, patches: Patches, tied_output: str, target: Path) -> None:
    """Write an experiment's first seed."""
    model = Model(source, dtype="auto")
    check_fit(model, patches)
    record = provenance(patches.table) | {"tied_output": tied_output}
    save_patched(model, source, patches.of("edit", 0), record, target)


def save_patched(
    model: Model,
    source: Path | None,
    patch: Patch,
    record: dict[str, Any],
    target: Path,
    card: str = "",
) -> None:
    if (
        model.trained_head == "language"
        and record["tied_output"] == "keep"
        and model.untie_output()
    ):
        model.config.tie_word_embeddings = model.text_config.tie_word_embeddings = False
    write_rows(model.table, patch)
    save_model(model, source, record | {"token_ids": patch.token_ids.tolist()}, target, card)
