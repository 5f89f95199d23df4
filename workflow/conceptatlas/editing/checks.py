"""What an edit must not cost: the checks that suit a model and its evidence, and their limits."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa

from conceptatlas.datasets.evidence import Fact, Labelled
from conceptatlas.editing.subject import Subject

SHARE_OF_THE_SPREAD = 0.25
"""How far an output may move that ought to stay, as a share of the spread before the edit."""


class Evidence(NamedTuple):
    """What the user gives to judge an edit on. None of it is fitted on."""

    cited: dict[str, Any]
    labelled: Labelled | None = None  # only the examples that an edit can change
    text: Sequence[str] | None = None
    facts: Sequence[Fact] | None = None
    items: pa.Table | None = None  # of the bias benchmarks
    task: str | None = None


class Check(NamedTuple):
    """``measure`` gives a value for each item, and ``compare`` says how before and after relate."""

    metric: str
    measure: Callable[[Subject], np.ndarray]
    compare: Literal["points", "ratio", "response", "retained", "shift", "distance", "auc"]
    limit: float  # the worst change that passes. Its sign says which way is worse, if only one is.
    family: str = ""  # of the checks in one family, the proof lists only the worst
    role: Literal["kept", "bias", "diagnostic"] = "kept"  # Only what must be kept can fail.
    is_for_blinding: bool = False  # whether a model could need the term for it
    clusters: np.ndarray | None = None  # of the items, for the interval
    truth: np.ndarray | None = None  # for an AUC
