"""Writing new rows for a model's broken tokens, and saving it."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import torch

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.saved_models import REPAIR
from conceptatlas.health.estimation import Estimator
from conceptatlas.lm.model import Model
from conceptatlas.lm.saving import save_model

logger = logging.getLogger(__name__)

_CARD = """# A repaired vocabulary

conceptatlas gave {count:,} broken tokens new rows, from their pieces and from trained tokens that
are spelt like them. Their ids are in `conceptatlas_edit.json`. The rows are a start for training,
and no substitute for it.
"""


def repair_model(model: Model, suspects: pa.Table, target: Path) -> None:
    rows = [row for row in suspects.to_pylist() if _needs_a_row(row)]
    tokens = model.embeddings({"source": "The model"}).tokens
    if (needed := max((row["token_id"] + 1 for row in rows), default=0)) > len(model.table):
        _grow(model, needed)
    is_trained = tokens["excluded"].is_null().to_numpy().copy()
    is_trained[[row["token_id"] for row in suspects.to_pylist() if row["broken"]]] = False
    if not is_trained.any():
        raise ConceptAtlasError(
            "No token of this model is sound, so there is nothing to repair it from."
        )
    broken = np.array(sorted(row["token_id"] for row in rows), np.int64)
    estimator = Estimator(tokens, trained := np.flatnonzero(is_trained), broken)
    output = model.output_layer
    tables = {"input": model.table}
    if output is not None and output.weight is not model.table:
        tables["output"] = output.weight
    with torch.no_grad():
        for side, table in tables.items():
            # A token that is broken in only one of the two tables keeps its row in the other,
            # unless it was never trained at all.
            wanted = [row["token_id"] for row in rows if _is_broken_in(side, row, len(tables) > 1)]
            estimates = estimator.rows_for(table.float().cpu().numpy())
            table[wanted] = torch.from_numpy(estimates[np.searchsorted(broken, wanted)]).to(table)
        for values in (*tables.values(), getattr(output, "bias", None)):
            if values is not None:  # a padding row that is not finite spoils every softmax
                is_lost = ~values.isfinite().reshape(len(values), -1).all(1)
                values[is_lost] = values[trained].nanmean(0)
    logger.info("%d rows are repaired", len(rows))
    record = {"method": REPAIR, "token_ids": broken.tolist()}
    save_model(model, record, target, _CARD.format(count=len(rows)))


def _needs_a_row(row: dict[str, Any]) -> bool:
    """A broken token needs a new row, unless it is the earlier of two duplicates."""
    is_original = row["problem"] == "duplicate" and row["twin_id"] > row["token_id"]
    return row["broken"] and not is_original


def _is_broken_in(side: str, row: dict[str, Any], is_untied: bool) -> bool:
    is_local = (
        is_untied and row["problem"] in ("non_finite", "zero", "duplicate") and not row["also"]
    )
    return not is_local or row["table"] in (side, "both")


def _grow(model: Model, rows: int) -> None:
    before = len(model.table)
    model.network.resize_token_embeddings(rows, mean_resizing=False)
    if (bias := getattr(model.output_layer, "bias", None)) is not None:
        bias.data[before:] = bias.data[:before].nanmean()
