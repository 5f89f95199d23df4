"""A task study's arms, and its loss in words. An experiment's edit is an arm of its own name."""

from typing import Any

UNEDITED_ARM, MIDPOINT, RANDOM_GROUPS = "unedited", "midpoint", "random_groups"
MERGING_ARMS = (MIDPOINT, RANDOM_GROUPS)


def loss_headline(rows: list[dict[str, Any]], model: str, notice: str | None) -> str:
    """Where the output layer shares the table, only the arm that merges both has fewer rows."""
    output = "follow" if any(row["tied_output"] == "follow" for row in rows) else "keep"
    last = {row["arm"]: row for row in rows if row["tied_output"] == output}
    before, merged, control = (last[arm] for arm in (UNEDITED_ARM, *MERGING_ARMS))
    return (
        f"with {merged['rows']:,} of its {before['rows']:,} {'input ' * (output == 'keep')}rows, "
        f"the loss of {model} goes from {before['loss']:.2f} to {merged['loss']:.2f}, "
        f"and with random groups to {control['loss']:.2f}"
        f"{' (a demonstration only)' * bool(notice)}."
    )
