"""A task study's arms, and its loss in words. An experiment's edit is an arm of its own name."""

from typing import Any

UNEDITED_ARM, MIDPOINT, RANDOM_GROUPS = "unedited", "midpoint", "random_groups"
MERGING_ARMS = (MIDPOINT, RANDOM_GROUPS)


def loss_headline(rows: list[dict[str, Any]], model: str, notice: str | None) -> str:
    """Put the loss with merged rows into one sentence.

    If the output layer shares the input table, the sentence reports the scores with both merged,
    because only then does the model really have fewer rows.
    """
    output = "follow" if any(row["tied_output"] == "follow" for row in rows) else "keep"
    last = {row["arm"]: row for row in rows if row["tied_output"] == output}
    before, merged, control = last[UNEDITED_ARM], last[MIDPOINT], last[RANDOM_GROUPS]
    kind = "input rows" if output == "keep" else "rows"
    caveat = " (a demonstration only)" if notice else ""
    return (
        f"with {merged['rows']:,} of its {before['rows']:,} {kind}, "
        f"the loss of {model} goes from {before['loss']:.2f} to {merged['loss']:.2f}, "
        f"and with random groups to {control['loss']:.2f}{caveat}."
    )
