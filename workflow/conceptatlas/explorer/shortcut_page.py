"""A search for shortcuts as data for the explorer, as a figure, and as one page."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from conceptatlas.auditing.shortcuts.result import ShortcutTables, excerpt
from conceptatlas.explorer.audit_figures import draw_intervals
from conceptatlas.explorer.lettering import drawable, entitle
from conceptatlas.explorer.single_page import about_the_model, write_page
from conceptatlas.io.tables import provenance
from conceptatlas.io.text import first_few, printable

Record = dict[str, Any]

_TERMS_IN_A_CALL, _WORDS_SHOWN, _CONCEPTS_DRAWN, _LONGEST_EXAMPLE = 60, 40, 15, 300


def shortcut_data(found: ShortcutTables) -> Record:
    facts, examples = provenance(found.concepts), found.examples.to_pylist()
    about = about_the_model(facts)
    concepts = []
    for row in found.concepts.to_pylist():
        keys = None if facts["are_pairs"] else _edit_keys(row, facts["settings"])
        shown = {
            "name": printable(row["name"]),
            "finding": found.finding(row),
            "words": ", ".join(row["words"]),
            "some_words": first_few(row["words"], _WORDS_SHOWN),
            "examples": [_example(one) for one in examples if one["rank"] == row["rank"]],
            "keys": keys,
            "call": keys and _call(about["model"], keys),
        }
        concepts.append(row | shown | {"terms": None})
    return about | {"headline": printable(found.headline), "concepts": concepts}


def shortcut_summary(name: str, model: str, found: ShortcutTables) -> Record:
    facts = provenance(found.concepts)
    return {
        "headline": printable(found.headline),
        "model": model,
        "methods": (
            f"In the search {name}, we ranked the communities of {model} by the G statistic of "
            f"their words against its predictions in {facts['ranked']:,} of {facts['texts']:,} "
            "texts. We deleted each leader's words from other texts, and tested the change in "
            "probability by a one-sided t test with Holm's correction."
        ),
        "omissions": [],
        "provenance": {"data": {}} | {key: facts[key] for key in ("packages", "settings")},
    }


def draw_shortcuts(data: Record, name: str) -> Figure:
    rows = [row for row in data["concepts"] if row["confirmed"]][:_CONCEPTS_DRAWN]
    figure = Figure(figsize=(6.5, 1.4 + 0.24 * len(rows)), layout="constrained")
    axes = figure.subplots()
    draw_intervals(axes, rows or [{"name": "no concept was confirmed"}], "name", "effect")
    axes.set(xlabel="fall in the label's probability when the words are deleted", xlim=(0, None))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    entitle(figure, f"{drawable(name)}: the concepts that the model leans on (95% intervals)")
    return figure


def write_shortcut_page(found: ShortcutTables, path: Path) -> None:
    write_page("shortcuts", "shortcut_parts.js", found.findings, shortcut_data(found), path)


def _example(example: Record) -> Record:
    text = printable(excerpt(example, _LONGEST_EXAMPLE))
    shown = {"text": text, "deleted": ", ".join(example["deleted"])}
    return shown | {key: example[key] for key in ("before", "after")}


def _edit_keys(row: Record, settings: Record) -> Record:
    """The page is passed on, so it names no folder outside the project."""
    terms, texts = row["terms"][:_TERMS_IN_A_CALL], settings["texts"]
    keys: Record = {"terms": terms} if len(terms) > 1 else {"community": row["community"]}
    if settings["is_file"]:
        texts = Path(texts).name if texts.startswith(("/", "~")) else texts
    keys |= {"extend": True, "texts": texts if settings["is_file"] else "your-texts.csv"}
    return keys | ({"label": settings["label"]} if settings["label"] else {})


def _call(model: str, keys: Record) -> str:
    arguments = "".join(f"    {key}={value!r},\n" for key, value in keys.items())
    return (
        f"import conceptatlas as ca\n\nedited = ca.edit(\n    {model!r},\n{arguments})\n"
        "print(edited.verdict)\nedited.save('edited')"
    )
