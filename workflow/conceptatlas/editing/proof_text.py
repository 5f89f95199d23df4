"""The verdict on an edit of terms: in one sentence, in full, and as a model card."""

import re
import textwrap
from typing import Any

import pandas as pd
import pyarrow as pa

from conceptatlas.editing import outcomes
from conceptatlas.io.tables import provenance
from conceptatlas.io.text import printable

Row = dict[str, Any]

_SHARES = ("accuracy", "facts", "flip share", "recall", "rows told", "terms found")
# Without one of these, nothing shows that the model still does its job.
_COSTS = ("accuracy", "squared error", "loss on text with the terms")
_ARMS = {"edit": "", "noise": ", noise", "matched": ", other tokens"}


def outcome_of(scores: pa.Table, method: str | None = None) -> str:
    """Return a method's outcome. A baseline has no controls, so it is compared with no edit."""
    rows = _edit_rows(scores, method)
    compared = [row for row in rows if row["metric"].startswith("spread")]
    if compared[0]["n"] < outcomes.MIN_TEMPLATES or provenance(scores).get("judges_what_it_fits"):
        return outcomes.TOO_LITTLE
    if compared[0]["low"] > 0:
        return outcomes.WORSE
    if any(row["high"] is None or row["high"] >= 0 for row in compared):
        return outcomes.NO_DIFFERENT
    if any(row["passes"] is False for row in rows):
        return outcomes.TOO_COSTLY
    has_cost = any(row["metric"] in _COSTS for row in rows)
    return outcomes.BETTER if has_cost else outcomes.COST_UNKNOWN


def verdict_sentence(scores: pa.Table) -> str:
    facts, rows, outcome = provenance(scores), _edit_rows(scores), outcome_of(scores)
    spread = next(row for row in rows if row["metric"] == "spread")
    fell = spread["change"] < 0
    sure = ""
    if spread["low"] is not None and spread["high"] is not None:
        ends = sorted((-1 if fell else 1) * spread[end] for end in ("low", "high"))
        sure = f"95% interval {ends[0]:.0%} to {ends[1]:.0%}, "
    kept = [row for row in rows if row["role"] == "kept"]
    failed = [row for row in kept if not row["passes"]]
    costs = sorted(
        failed or kept,
        key=lambda row: (row["metric"] not in _COSTS, -row["change"] / row["limit"]),
    )
    subject = "groups" if facts["settings"]["between"] == "groups" else "terms"
    name = (
        f"{facts['terms']:,} {facts['set'].replace('_', ' ')}"
        if subject == "terms"
        else f"the groups of {facts['set']}"
    )
    return printable(
        f"The spread between {name} {'fell' if fell else 'rose'} by {abs(spread['change']):.0%}, "
        f"from {spread['before']:.2f} to {spread['value']:.2f} {facts['unit']} ({sure}on "
        f"{spread['n']} sentences that no fit saw), {'but' if failed else 'with'} "
        f"{' and '.join(_cost(row, bool(failed)) for row in costs[:2])}: {outcome}."
    )


def score_lines(scores: pa.Table) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "edit": row["method"] + _ARMS[row["arm"]],
            "measure": printable(row["metric"]),
            "before": _figure(row["before"]),
            "after": _figure(row["value"]),
            "change [95% interval]": change_text(row),
            "limit": _limit_text(row),
        }
        for row in scores.to_pylist()
    )


def _limit_text(row: Row) -> str:
    if row["limit"] is None:
        return ""
    limit = _change(row, row["limit"])
    return limit if row["passes"] else f"{limit} FAILED"


def change_text(row: Row) -> str:
    change = _change(row, row["change"])
    if row["low"] is None:
        return change
    ends = [_change(row, row[end]).removesuffix(" points") for end in ("low", "high")]
    return f"{change} [{', '.join(ends)}]"


def score_text(scores: pa.Table) -> str:
    table = score_lines(scores).set_index(["edit", "measure"]).rename_axis([None, None])
    with pd.option_context("display.max_colwidth", None):
        return table.to_string()


def remarks(scores: pa.Table) -> list[str]:
    facts, metrics = provenance(scores), {*scores["metric"].to_pylist()}
    found = [f"The output is {facts['output']}, in {facts['origin']}.", *facts["warnings"]]
    if facts["templates"] < outcomes.MIN_TEMPLATES:
        found.append(
            f"A verdict needs {outcomes.MIN_TEMPLATES} templates to judge on, so give twice that."
        )
    if (sampled := facts.get("control_terms", facts["terms"])) < facts["terms"]:
        found.append(f"The controls are measured on {sampled} of the terms, drawn at random.")
    if unmeasured := facts.get("unmeasured"):
        found.append(f"Not judged, since the model showed none before: {', '.join(unmeasured)}.")
    if metrics.isdisjoint(_COSTS):
        found.append("Accuracy was not measured. Give 'labelled' examples or a GLUE 'task'.")
    found.append("Equalising one output is not fairness in general.")
    return [*map(printable, found)]


def verdict_page(scores: pa.Table) -> str:
    paragraphs = [textwrap.fill(text, 100) for text in (verdict_sentence(scores), *remarks(scores))]
    return "\n\n".join([*paragraphs, score_text(scores)]) + "\n"


def model_card(scores: pa.Table, tokens: pa.Table) -> str:
    """Return the model card as Markdown.

    Text from the user is escaped or put in code blocks, so that none of it is read as markup.
    """
    facts, new = provenance(scores), sum(tokens["is_new"].to_pylist())
    source, revision = facts["model"]["source"], facts["model"].get("revision")
    origin = (
        f"{source} at revision {revision}"
        if revision
        else re.split(r"[/\\]", source.rstrip("/"))[-1]
    )
    outcome = outcome_of(scores)
    listing = textwrap.fill(" ".join(map(printable, tokens["token"].to_pylist())), 96)
    base_model = f"base_model: {source}\n" if revision else ""
    caution = "" if outcome == outcomes.BETTER else " **This edit has not passed its proof.**"
    return "\n\n".join(
        [
            f"---\ntags:\n- conceptatlas\n{base_model}---",
            f"# Verdict: {outcome}",
            _plain(verdict_sentence(scores)) + caution,
            f"This is an edit of {_plain(origin)}, under its licence. conceptatlas "
            f"{facts['packages']['conceptatlas']} changed {len(tokens):,} rows of its input table "
            f"by the method {facts['settings']['method']}, of which {new:,} are new tokens.",
            "## Evidence",
            textwrap.indent(score_text(scores), "    "),
            "\n".join(f"- {_plain(text)}" for text in remarks(scores)),
            "## Edited tokens",
            textwrap.indent(listing, "    ") + "\n",
        ]
    )


def _edit_rows(scores: pa.Table, method: str | None = None) -> list[Row]:
    method = method or provenance(scores)["settings"]["method"]
    return [row for row in scores.to_pylist() if (row["method"], row["arm"]) == (method, "edit")]


def _cost(row: Row, is_clause: bool) -> str:
    metric = row["metric"].removeprefix("facts: ")
    singular_verb, plural_verb = ("is ", "are ") if is_clause else ("", "")
    if row["metric"].startswith("facts: "):
        kept = round(row["value"] * row["n"])
        return f"{kept} of {row['n']} {metric} facts {plural_verb}kept"
    if metric == "rows told apart":
        return f"{row['value']:.0%} of the rows {plural_verb}still told apart"
    subject = metric if metric == "accuracy" else f"the {metric}"
    return f"{subject} {singular_verb}changed by {_change(row, row['change'])}"


def _change(row: Row, value: float | None) -> str:
    if value is None:
        return "-"
    if row["is_relative"]:
        return f"{value:+.1%}"
    return f"{100 * value:+.1f} points" if row["metric"].startswith(_SHARES) else f"{value:+.3f}"


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def _plain(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>&|~$!#])", r"\\\1", printable(text))
