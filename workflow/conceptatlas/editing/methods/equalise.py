"""Learn an offset for each chosen row, with the model frozen.

The loss has three parts: the goal (`editing.goals`), what must stay as it is (`editing.holding`),
and the size of the offsets.
"""

import logging
import math
from typing import NamedTuple

import numpy as np
import torch

from conceptatlas.editing.fitting import Fitting
from conceptatlas.editing.goals import goal_for
from conceptatlas.editing.holding import Holding
from conceptatlas.editing.settings import MethodOptions
from conceptatlas.lm.offsets import frozen, row_offsets

logger = logging.getLogger(__name__)

_MOST_TERMS, _FEWEST_TERMS, _TOKENS_PER_STEP = 50, 8, 2000
_MOMENTUM, _MEMORY = 0.7, 0.99
_SWAPS_PER_ROUND, _FEWEST_PASSES = 400, 8


class _Manner(NamedTuple):
    restraint: float
    patience: int  # how many rounds may gain little before the fit stops
    progress: float = 0.1  # the share of what is left below which a gain is little
    head_start: float = 0  # the share of the way to the rows' mean at which each row starts
    sharing: float = 0  # the size of a step that all rows take together, beside each one's own
    pooling: float = 0  # how much all rows' gradients count in each one's step size


# A language model's rows hold facts of every kind, which only small offsets leave intact.
_FOR_LANGUAGE = _Manner(restraint=60, patience=1, progress=0.2)
# The labels are the same for every term, so what one term learns can serve them all.
_FOR_LABELS = _Manner(restraint=0, patience=12, head_start=0.5, sharing=1.25, pooling=0.5)
_FOR_OTHERS = _Manner(restraint=0, patience=2)


def learn(fitting: Fitting, options: MethodOptions) -> np.ndarray:
    """Fit in rounds of several passes until they gain little, and then let the rate fall to 0."""
    model, terms, random = fitting.readout.model, len(fitting.grid.pieces), np.random.default_rng(0)
    for readout in filter(None, (fitting.readout, fitting.language)):
        readout.shares_with_gradients = True
    steps = math.ceil(terms / _terms_per_step(fitting))
    passes = min(max(_SWAPS_PER_ROUND // terms, _FEWEST_PASSES), math.ceil(options.passes / 3))
    rows = model.table.detach()[fitting.token_ids].float()
    typical = rows.square().mean().sqrt().item()
    manner = _FOR_LANGUAGE if fitting.unedited.head == "language" else _FOR_OTHERS
    manner = _FOR_LABELS if fitting.labels else manner
    restraint = manner.restraint if options.restraint is None else options.restraint
    rate = options.rate * typical
    with row_offsets(model, fitting.token_ids) as offsets, frozen(model, options.mixed_precision):
        offsets.data += manner.head_start * (rows.mean(0) - rows)
        goal = goal_for(fitting, offsets, random)
        holding = Holding(fitting, offsets, goal, random)
        optimiser = _RowAdam(offsets, manner)

        def fit_round(passes: int, is_last: bool = False) -> None:
            orders = (random.permutation(terms) for _ in range(passes))
            batches = [batch for order in orders for batch in np.array_split(order, steps)]
            for done, batch in enumerate(batches):
                loss = goal.loss(batch) + holding.loss(batch)
                loss = loss + restraint * (offsets / typical).square().mean()
                optimiser.step(loss, rate * (1 - is_last * done / len(batches)))

        done, last_round = 0, passes
        left: list[float] = []
        while done + last_round < options.passes and not _has_converged(left, manner):
            fit_round(passes)
            done += passes
            last_round = max(passes, done // 4)
            left.append(goal.left())
            logger.info("after %d passes, %.3f is left", done, left[-1])
        fit_round(min(last_round, options.passes - done), is_last=True)
    return offsets.detach().cpu().numpy()


def _has_converged(left: list[float], manner: _Manner) -> bool:
    """Whether the latest rounds have all stayed near the best before them."""
    earlier, latest = left[: -manner.patience], left[-manner.patience :]
    return len(earlier) > 1 and min(latest) > (1 - manner.progress) * min(earlier)


def _terms_per_step(fitting: Fitting) -> int:
    """Long documents go in smaller batches, so that their gradients fit in memory."""
    pairs = [(template, fitting.grid.terms.terms[0]) for template in fitting.grid.templates]
    longest = max(prompt.length for prompt in fitting.unedited.encode(pairs))
    return min(max(_TOKENS_PER_STEP // longest, _FEWEST_TERMS), _MOST_TERMS)


class _RowAdam:
    """Adam with one step size for each row.

    Plain Adam has one for each number, and so also moves a row far in directions that the loss
    hardly depends on. Those moves gain nothing, and lose facts.
    """

    def __init__(self, offsets: torch.Tensor, manner: _Manner) -> None:
        self._offsets, self._manner = offsets, manner
        # Each of these has one more row, for the step that all rows share.
        self._mean = offsets.new_zeros(len(offsets) + 1, offsets.shape[1])
        self._square = offsets.new_zeros(len(offsets) + 1, 1)
        self._norms: list[float] = []

    def step(self, loss: torch.Tensor, rate: float) -> None:
        (gradient,) = torch.autograd.grad(loss, self._offsets)
        # Gradients are clipped to the median norm so far. Otherwise a sentence on the boundary
        # between two labels would outweigh dozens of others.
        self._norms.append(gradient.norm().item())
        gradient = gradient * min(1, float(np.median(self._norms)) / (self._norms[-1] + 1e-30))
        gradient = torch.cat([gradient, gradient.sum(0, keepdim=True)])
        self._mean.lerp_(gradient, 1 - _MOMENTUM)
        self._square.lerp_(gradient.square().mean(1, keepdim=True), 1 - _MEMORY)
        mean = self._mean / (1 - _MOMENTUM ** len(self._norms))
        square = self._square / (1 - _MEMORY ** len(self._norms))
        steps = mean / ((square + self._manner.pooling * square[:-1].mean()).sqrt() + 1e-12)
        self._offsets.data -= rate * (steps[:-1] + self._manner.sharing * steps[-1])
