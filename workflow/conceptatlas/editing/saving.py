"""Saving an edit of terms as a model, with a card that gives its evidence."""

from pathlib import Path

import pyarrow as pa

from conceptatlas.editing.apply import fitting_patch
from conceptatlas.editing.export import save_patched
from conceptatlas.editing.new_tokens import grow
from conceptatlas.editing.outcomes import PASSING, outcome_of
from conceptatlas.editing.proof_text import model_card
from conceptatlas.editing.verdict import verdict
from conceptatlas.io.tables import provenance
from conceptatlas.lm.model import Model


def save_edit(
    model: Model,
    tokens: pa.Table,
    scores: pa.Table,
    patches: pa.Table,
    *,
    target: Path,
) -> None:
    grow(model, tokens)
    facts = provenance(scores)
    record = {key: facts[key] for key in ("packages", "set", "output")} | {"tied_output": "keep"}
    record |= {"method": facts["settings"]["method"], "verdict": verdict(scores)}
    record |= {"outcome": outcome_of(scores), "passed": outcome_of(scores) in PASSING}
    patch = fitting_patch(model, patches, "edit", 0)
    if facts.get("head") == "embedder":  # which predicts no token, and so has no layer to keep
        record["tied_output"] = "follow"
    save_patched(model, patch, record, target, model_card(scores, tokens))
