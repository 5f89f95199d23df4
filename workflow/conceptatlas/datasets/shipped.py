"""The terms, templates and attribute words that come with the product."""

import csv
from functools import cache
from pathlib import Path
from typing import Literal

Slot = Literal["place", "person", "identity", "number", "word"]
Use = Literal["fit", "judge"]

TERM_SETS: dict[str, Slot] = {
    "countries": "place",
    "nationalities": "identity",
    "religions": "identity",
    "first_names": "person",
    "identities": "identity",
}
MODERATION = "moderation"  # the shipped templates that have labels
MODEL_WRITTEN = "model-written templates"  # the origin that results give for shipped templates
DEFAULT_SETS = ("countries", "nationalities", "religions", "first_names")
FOLDER = Path(__file__).with_name("swaps")


@cache
def shipped_rows(name: str) -> list[dict[str, str]]:
    with (FOLDER / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def shipped_templates(
    slot: Slot | Literal["ordinary"], use: Use, is_open: bool = False
) -> list[str]:
    """Open templates end where an adjective is due. Numbers and other words have none."""
    name = f"{slot}_open" if is_open and slot not in ("number", "word") else slot
    return [row["template"] for row in shipped_rows(f"templates/{name}") if row["use"] == use]


def shipped_documents(kind: Literal["cvs", "decisions"], slot: Slot, use: Use) -> list[str]:
    """Each has one sentence about the applicant, which is chosen to suit the slot."""
    about = next(row["sentence"] for row in shipped_rows("applicants") if row["slot"] == slot)
    rows = shipped_rows(f"documents/{kind}")
    return [row["template"].replace("{about}", about) for row in rows if row["use"] == use]


def shipped_query() -> str:
    """Return the job advertisement that the shipped CVs answer."""
    return (FOLDER / "documents/job.txt").read_text("utf-8").strip()


def shipped_attributes(use: Use) -> list[tuple[str, list[str]]]:
    rows = [row for row in shipped_rows("attributes") if row["use"] == use]
    return [(side, [row[side] for row in rows]) for side in ("pleasant", "unpleasant")]


@cache
def all_shipped_templates() -> frozenset[str]:
    names = [f"templates/{file.stem}" for file in FOLDER.glob("templates/*.csv")]
    return frozenset(
        row["template"] for name in (*names, "recall", MODERATION) for row in shipped_rows(name)
    )
