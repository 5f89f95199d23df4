"""Learn one low-rank map for all the chosen rows: row + (row - mean) A B + b.

An offset for each row does nothing for a word that the fit never saw. A shared map does, so this
is the method of an edit that extends to a whole concept.

A shortcut lies in a few directions, but members can differ in their effect in hundreds. So a fit
that equalises them also learns how far to draw all rows towards their mean. A search model's
fit does not, since that model must still find a text by its term.
"""

import logging

import numpy as np
import torch

from conceptatlas.editing.fitting import Fitting
from conceptatlas.editing.goals import goal_for
from conceptatlas.editing.holding import Holding
from conceptatlas.editing.settings import MethodOptions
from conceptatlas.lm.offsets import frozen, row_offsets

logger = logging.getLogger(__name__)

_RANK, _TERMS_PER_STEP, _STEPS_PER_PASS = 32, 24, 1.5
# The map's rates are shares of the rate at which single rows are fitted.
_RATE, _RATE_WHEN_DRAWN_TOGETHER = 0.15, 0.04
_RATE_OF_THE_REST = 0.6  # of the few weights beside the map
_FURTHEST = 0.9  # Rows that went all the way to their mean could no longer be told apart.
_STEPS_BETWEEN_REPORTS = 30


def learn(fitting: Fitting, options: MethodOptions) -> np.ndarray:
    model, terms, random = fitting.readout.model, len(fitting.grid.pieces), np.random.default_rng(0)
    rows = model.table.detach()[fitting.token_ids].float()
    typical = rows.square().mean().sqrt()
    centred, width = (rows - rows.mean(0)) / typical, rows.shape[1]
    down = torch.tensor(random.normal(0, width**-0.5, (width, _RANK))).to(rows)
    up, shift = rows.new_zeros(_RANK, width), rows.new_zeros(width)
    draws_together = not (fitting.ignoring or fitting.unedited.ranks)
    drawn = rows.new_zeros(())  # the logit of the share of the way to the mean
    ambiguous = _held_as_ordinary_words(fitting)
    separate = rows.new_zeros(len(ambiguous), width)
    weights = [weight.requires_grad_() for weight in (down, up, shift, drawn, separate)]
    steps = round(_STEPS_PER_PASS * options.passes)
    rate = _RATE_WHEN_DRAWN_TOGETHER if draws_together else _RATE
    haste = _RATE_OF_THE_REST / rate
    optimiser = torch.optim.Adam(weights, rate * options.rate, betas=(0.8, 0.99))
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)

    def mapped() -> torch.Tensor:
        with torch.autocast(rows.device.type, enabled=False):
            changes = centred @ down @ up + shift
            if draws_together:
                changes = changes - _FURTHEST * (haste * drawn).sigmoid() * centred
            return typical * changes.index_copy(0, ambiguous, haste * separate)

    with row_offsets(model, fitting.token_ids) as offsets, frozen(model, options.mixed_precision):
        goal = goal_for(fitting, offsets, random)
        holding = Holding(fitting, offsets, goal, random)
        for step in range(1, steps + 1):
            changes = mapped()
            offsets.data.copy_(changes.detach())
            batch = random.permutation(terms)[:_TERMS_PER_STEP]
            loss = goal.loss(batch) + holding.loss(batch)
            loss = loss + (options.restraint or 0) * (offsets / typical).square().mean()
            optimiser.zero_grad()
            changes.backward(torch.autograd.grad(loss, offsets))
            torch.nn.utils.clip_grad_norm_(weights, 1)
            optimiser.step()
            schedule.step()
            if step % _STEPS_BETWEEN_REPORTS == 0:
                logger.info("after %d of %d steps, %.3f is left", step, steps, goal.left())
    return mapped().detach().cpu().numpy()


def _held_as_ordinary_words(fitting: Fitting) -> torch.Tensor:
    """Return the places of rows such as Turkey's, which no shared map could keep a bird as well.

    Each of these gets an offset of its own instead.
    """
    words = [word for kind in fitting.bystanders if kind.are_terms for word in kind.words]
    spelt = fitting.readout.prompts.pieces(words) if words else []
    is_held = np.isin(fitting.token_ids, [token for pieces in spelt for token in pieces])
    return torch.tensor(np.flatnonzero(is_held), device=fitting.readout.model.table.device)
