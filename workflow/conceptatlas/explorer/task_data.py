"""A task study for the page, and what the report's first and last pages say of it."""

from typing import Any

import pyarrow as pa

from conceptatlas.explorer.marks import PALETTE
from conceptatlas.explorer.methods_text import listed
from conceptatlas.io.tables import provenance
from conceptatlas.tasks.terms import (
    MIDPOINT,
    RANDOM_GROUPS,
    UNEDITED_ARM,
    benchmark_findings,
    loss_headline,
    reported_output,
)

Record = dict[str, Any]

SLICE_NOTICE = "A slice has fewer examples than were published: its scores compare with no other."
OUTPUT_TITLES = {"keep": "output layer kept", "follow": "output layer merged too"}
_ARMS = {
    UNEDITED_ARM: {"title": "no edit", "colour": "#888888"},
    MIDPOINT: {"title": "centroids of communities", "colour": PALETTE[5]},
    RANDOM_GROUPS: {"title": "control: random groups", "colour": PALETTE[0]},
}


def task_data(tables: dict[str, pa.Table]) -> Record:
    """``tables`` has the ``scores``, and the ``loss`` if the study has a text."""
    study = provenance(tables["scores"])["settings"]
    scores = tables["scores"].to_pylist()
    loss: list[Record] = tables["loss"].to_pylist() if "loss" in tables else []
    notice = (loss and provenance(tables["loss"])["notice"]) or ""
    findings = [loss_headline(loss, study["model"], notice)] if loss else []
    return {
        "findings": [*findings, *benchmark_findings(scores)],
        "reported_output": reported_output(loss),
        "model": study["model"],
        "k": study["k"],
        "is_frozen": study["freeze_embeddings"],
        "notice": notice,
        "slice_notice": SLICE_NOTICE * any(row["is_slice"] for row in scores),
        "outputs": {row["tied_output"]: OUTPUT_TITLES[row["tied_output"]] for row in loss},
        "arms": {
            arm: _ARMS.get(arm, {"title": arm, "colour": PALETTE[1 + turn % 4]})
            for turn, arm in enumerate(dict.fromkeys(row["arm"] for row in loss + scores))
        },
        "loss": loss,
        "scores": scores,
    }


def task_summary(name: str, data: Record, tables: dict[str, pa.Table]) -> Record:
    facts = provenance(tables["scores"])
    tasks, methods, omissions = list(facts["settings"]["training"]), [], []
    if data["loss"]:
        facts["data"] |= provenance(tables["loss"])["data"]
        facts["packages"] |= provenance(tables["loss"])["packages"]
        methods.append(
            f"In the task study {name}, we measured the loss of {data['model']} on "
            f"{data['loss'][0]['tokens']:,} tokens with each level's communities replaced by their "
            f"centroids, beside random groups of the same sizes."
        )
    if data["notice"]:
        methods.append("That loss is a demonstration only, since its text is model-written.")
    if tasks:
        ways = (
            f"{task} ({how['epochs']:g} epochs, batch size {how['batch_size']}, learning rate "
            f"{how['learning_rate']:g}, at most {how['max_length']} tokens)"
            for task, how in facts["settings"]["training"].items()
        )
        methods.append(
            f"In the task study {name}, each arm of {data['model']} was tuned with "
            f"{data['scores'][0]['seeds']} seeds, the embeddings "
            f"{'frozen' if data['is_frozen'] else 'free'}, on {listed(ways)}, and scored on the "
            "development sets; intervals are Student's, over seeds."
        )
    else:
        omissions.append("No benchmark was tuned on. List some under its 'benchmarks'.")
    if slices := {row["task"]: None for row in data["scores"] if row["is_slice"]}:
        omissions.append(f"Only a slice was used of {listed(slices)}.")
        methods.append(omissions[-1])
    if data["notice"]:
        omissions.append("Its loss is measured on a model-written sample. Give it a 'text'.")
    # A study whose only arm is the unedited model has nothing to compare.
    headline = next(iter(data["findings"]), "Only the unedited model was scored.")
    summary = {"headline": headline, "methods": " ".join(methods)}
    return summary | {"omissions": omissions, "provenance": facts}
