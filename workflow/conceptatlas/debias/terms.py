"""What the jobs that run a model and those that summarise must agree on.

It stands apart so that a change to a metric runs no model again.
"""

from typing import Any, NamedTuple

from conceptatlas.editing.settings import UNEDITED

STEREOTYPED, OTHER, UNKNOWN, TIE = range(4)
"""The choices. In a tie, the two people share first place, as after an edit that makes them one."""

TOLERANCE = 1e-4
"""In nats. A smaller difference is rounding."""


class Variant(NamedTuple):
    """One arm of one edit, before fine-tuning or after it on ``task``."""

    arm: str = UNEDITED
    method: str | None = None
    strength: float | None = None
    task: str | None = None

    def row(self) -> dict[str, Any]:
        return self._asdict() | {"fine_tuned": self.task is not None}
