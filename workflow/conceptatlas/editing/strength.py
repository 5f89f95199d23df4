"""Choosing how much of a fitted edit to apply, on a part of the fitting sentences."""

import logging

import numpy as np

from conceptatlas.editing.checks import Evidence
from conceptatlas.editing.comparisons import cost_of
from conceptatlas.editing.judge import Judge
from conceptatlas.editing.outcomes import Row, cut_of
from conceptatlas.editing.patches import Patch
from conceptatlas.editing.term_edit import TermEdit
from conceptatlas.lm.model import Model

logger = logging.getLogger(__name__)

STRENGTHS = (1.0, 0.8, 0.6, 0.4, 0.2)
_FEWEST_TRIED = 3


def at_strength(edit: TermEdit, offsets: np.ndarray, strength: float) -> np.ndarray:
    """A new token has no old row to stay near, so it always gets its whole offset."""
    is_new = edit.tokens["is_new"].to_numpy(zero_copy_only=False)
    return offsets * np.where(is_new, 1, strength)[:, None]


def strength_curve(edit: TermEdit, model: Model, offsets: np.ndarray) -> list[Row]:
    """Return each strength's cut, and its largest cost as a multiple of that one's limit."""
    judge, curve = Judge(edit, model, "choose", Evidence({})), []
    rows_before = model.table.detach()[edit.token_ids].float().cpu().numpy()
    for strength in STRENGTHS:
        logger.info("trying the strength %g", strength)
        rows_after = (rows_before + at_strength(edit, offsets, strength)).astype(np.float32)
        with judge.edited(Patch(edit.token_ids, rows_after)) as subject:
            rows = judge.rows(subject)
        kept = [row for row in rows if row["role"] == "kept"]
        worst = max(kept, key=cost_of)
        # These sentences are few, so a cost that chance can explain does not count against it.
        passes = not any(not row["passes"] and _is_clear(row) for row in kept)
        point = {"strength": strength, "cut": cut_of(rows), "cost": max(0.0, float(cost_of(worst)))}
        curve.append(point | {"worst": worst["metric"], "passes": passes})
        if len(curve) >= _FEWEST_TRIED and any(point["passes"] for point in curve):
            break
    return curve


def strongest_that_passes(curve: list[Row]) -> float:
    """If none passes, weakening gains nothing, and the proof shows what the whole edit costs."""
    return next((point["strength"] for point in curve if point["passes"]), STRENGTHS[0])


def _is_clear(row: Row) -> bool:
    return row["low"] is None or row["low"] * row["high"] > 0
