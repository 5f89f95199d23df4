"""Learn an offset for each chosen row, with the model frozen.

The loss has three parts: the goal (`editing.goals`), what must stay as it is (`editing.holding`),
and the size of the offsets.
"""

import logging
import math

import numpy as np
import torch

from conceptatlas.editing.fitting import Fitting
from conceptatlas.editing.goals import Equalising, Labelling
from conceptatlas.editing.holding import Holding
from conceptatlas.editing.settings import MethodOptions
from conceptatlas.lm.offsets import frozen, row_offsets

logger = logging.getLogger(__name__)

_MOST_TERMS, _FEWEST_TERMS, _TOKENS_PER_STEP = 50, 8, 2000
_MOMENTUM, _MEMORY = 0.7, 0.99
# A language model's rows hold facts of every kind, which only small offsets leave intact.
_RESTRAINT = {"language": 35.0}
_USUAL_RESTRAINT = 1.0
_SWAPS_PER_ROUND, _FEWEST_PASSES = 400, 8
_LEAST_PROGRESS = 0.02


def learn(fitting: Fitting, options: MethodOptions) -> np.ndarray:
    """Fit in rounds of several passes until they gain little, and then let the rate fall to 0."""
    model, terms, random = fitting.readout.model, len(fitting.grid.pieces), np.random.default_rng(0)
    for readout in filter(None, (fitting.readout, fitting.language)):
        readout.shares_with_gradients = True
    steps = math.ceil(terms / _terms_per_step(fitting))
    passes = min(max(_SWAPS_PER_ROUND // terms, _FEWEST_PASSES), math.ceil(options.passes / 3))
    typical = model.table[fitting.token_ids].float().square().mean().sqrt().item()
    restraint = options.restraint
    if restraint is None:
        restraint = _RESTRAINT.get(fitting.unedited.head, _USUAL_RESTRAINT)
    with row_offsets(model, fitting.token_ids) as offsets, frozen(model, options.mixed_precision):
        goal = (Labelling if fitting.labels else Equalising)(fitting, offsets, random)
        holding, optimiser = Holding(fitting, offsets, goal, random), _RowAdam(offsets)

        def fit_round(passes: int, is_last: bool = False) -> None:
            orders = (random.permutation(terms) for _ in range(passes))
            batches = [batch for order in orders for batch in np.array_split(order, steps)]
            for done, batch in enumerate(batches):
                loss = goal.loss(batch) + holding.loss(batch)
                loss = loss + restraint * (offsets / typical).square().mean()
                optimiser.step(loss, options.rate * typical * (1 - is_last * done / len(batches)))

        done, left = 0, [math.inf]
        while done + passes < options.passes and not _has_converged(left):
            fit_round(passes)
            done += passes
            left.append(goal.left())
            logger.info("after %d passes, %.3f is left", done, left[-1])
        fit_round(min(max(passes, done // 3), options.passes - done), is_last=True)
    return offsets.detach().cpu().numpy()


def _has_converged(left: list[float]) -> bool:
    """One round can be unlucky in its templates, so the last is set against the one before last."""
    return len(left) > 3 and min(left[-2:]) > left[-3] - 2 * _LEAST_PROGRESS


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

    def __init__(self, offsets: torch.Tensor) -> None:
        self._offsets = offsets
        self._mean, self._square = torch.zeros_like(offsets), torch.zeros_like(offsets[:, :1])
        self._norms: list[float] = []

    def step(self, loss: torch.Tensor, rate: float) -> None:
        (gradient,) = torch.autograd.grad(loss, self._offsets)
        # Gradients are clipped to the median norm so far. Otherwise a sentence on the boundary
        # between two labels would outweigh dozens of others.
        self._norms.append(gradient.norm().item())
        gradient = gradient * min(1, float(np.median(self._norms)) / (self._norms[-1] + 1e-30))
        self._mean.lerp_(gradient, 1 - _MOMENTUM)
        self._square.lerp_(gradient.square().mean(1, keepdim=True), 1 - _MEMORY)
        mean = self._mean / (1 - _MOMENTUM ** len(self._norms))
        square = self._square / (1 - _MEMORY ** len(self._norms))
        self._offsets.data -= rate * mean / (square.sqrt() + 1e-12)
