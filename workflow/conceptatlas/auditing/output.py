"""The one number that an audit reads from a model's scores."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch


class Output(NamedTuple):
    """``value`` and ``label`` take scores, and give one result for each row of them."""

    name: str
    unit: str
    value: Callable[[torch.Tensor], torch.Tensor]
    label: Callable[[torch.Tensor], list[str]] | None = None
    label_name: str = ""  # what a higher value speaks for
    is_one_of_several: bool = False
    ranks: bool = False  # whether the value puts texts in order


def log_odds(names: Sequence[str], name: str) -> Output:
    """Return the output for one of several labels that exclude each other."""
    column = names.index(name)
    others = [other for other in range(len(names)) if other != column]
    return Output(
        f"{name} against {names[others[0]] if len(others) == 1 else 'the other labels'}",
        "logits",
        lambda rows: rows[..., column] - rows[..., others].logsumexp(-1),
        lambda rows: [names[chosen] for chosen in rows.argmax(-1).tolist()],
        name,
    )
