"""A task study's arms, and its results in words. An experiment's edit is an arm of its own name."""

from typing import Any

UNEDITED_ARM, MIDPOINT, RANDOM_GROUPS = "unedited", "midpoint", "random_groups"
MERGING_ARMS = (MIDPOINT, RANDOM_GROUPS)


def reported_output(rows: list[dict[str, Any]]) -> str:
    """Return the ``tied_output`` whose loss is the study's finding.

    If the output layer shares the input table, that is the loss with both merged, because only
    then does the model really have fewer rows.
    """
    return "follow" if any(row["tied_output"] == "follow" for row in rows) else "keep"


def loss_headline(rows: list[dict[str, Any]], model: str, notice: str | None) -> str:
    output = reported_output(rows)
    last = {row["arm"]: row for row in rows if row["tied_output"] == output}
    before, merged, control = last[UNEDITED_ARM], last[MIDPOINT], last[RANDOM_GROUPS]
    kind = "input rows" if output == "keep" else "rows"
    caveat = " (a demonstration only)" if notice else ""
    return (
        f"When the tokens of each concept share one row, the loss of {model} on the text goes "
        f"from {before['loss']:.2f} to {merged['loss']:.2f}, and with random groups to "
        f"{control['loss']:.2f}{caveat}. That leaves {merged['rows']:,} of its "
        f"{before['rows']:,} {kind}."
    )


def benchmark_findings(rows: list[dict[str, Any]]) -> list[str]:
    """Return a sentence for each task and each arm that changes the model."""
    conditions = {
        MIDPOINT: "with one row for each concept",
        RANDOM_GROUPS: "with one row for each random group",
    }
    sentences = []
    for row in rows:
        if row["metric"] == "score" and row["change"] is not None:
            task = f"a slice of {row['task']}" if row["is_slice"] else row["task"]
            condition = conditions.get(row["arm"], f"after the edit {row['arm']}")
            sentences.append(
                f"On {task}, the model scores {row['value']:.3f} {condition}, which is a change "
                f"of {row['change']:+.3f}."
            )
    return sentences
