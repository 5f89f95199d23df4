"""What the function `audit` returns."""

import os
from pathlib import Path

from conceptatlas.auditing import gate
from conceptatlas.auditing.result import AuditTables
from conceptatlas.explorer.audit_page import write_audit_page


class Audit(AuditTables):
    """Which terms move a model's output. Each table is the file of the same name.

    Attributes:
        terms: Each term's ``effect``, with its interval from ``low`` to ``high``.
        groups: The same for each group of terms, with its ``share`` of a label or of first places.
        summary: A row per set of terms, with its ``flip_share``, ``spread`` and ``p_value``.
        swaps: The output for every term in every template.
        communities: Every community's ``spread``, and whether swaps ``confirmed`` it. The leaders
            come first. It is empty without a screen.
        tokens: Each token's effect as the screen's gradient predicts it.
    """

    def report(self, file: str | os.PathLike[str]) -> Path:
        """Write one HTML page that needs no other file, and return its path."""
        path = Path(file).expanduser().resolve()
        write_audit_page(self, path)
        return path

    def failures(
        self,
        *,
        max_spread: float | None = None,
        max_flips: float | None = None,
        baseline: str | os.PathLike[str] | None = None,
    ) -> list[str]:
        """Return a sentence for each figure that would fail the gate of ``conceptatlas audit``."""
        limits = gate.Limits.parse({"max_spread": max_spread, "max_flips": max_flips})
        earlier = None if baseline is None else gate.read_baseline(Path(baseline).expanduser())
        return gate.failures(self, limits, earlier)
