"""Learn one low-rank map for all the chosen rows: row + (row - mean) A B + b.

An offset for each row does nothing for a word that the fit never saw. A shared map does, so this
is the method of an edit that extends to a whole concept.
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
_RATE = 0.15  # as a share of the rate at which single rows are fitted
_STEPS_BETWEEN_REPORTS = 30


def learn(fitting: Fitting, options: MethodOptions) -> np.ndarray:
    model, terms, random = fitting.readout.model, len(fitting.grid.pieces), np.random.default_rng(0)
    rows = model.table.detach()[fitting.token_ids].float()
    typical = rows.square().mean().sqrt()
    centred, width = (rows - rows.mean(0)) / typical, rows.shape[1]
    down = torch.tensor(random.normal(0, width**-0.5, (width, _RANK))).to(rows)
    up, shift = rows.new_zeros(_RANK, width), rows.new_zeros(width)
    weights = [weight.requires_grad_() for weight in (down, up, shift)]
    steps = round(_STEPS_PER_PASS * options.passes)
    optimiser = torch.optim.Adam(weights, _RATE * options.rate, betas=(0.8, 0.99))
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)

    def mapped() -> torch.Tensor:
        with torch.autocast(rows.device.type, enabled=False):
            return typical * (centred @ down @ up + shift)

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
