"""An edit's proof as text: its table of scores, its remarks, and its model card."""

import re
import textwrap

import pandas as pd
import pyarrow as pa

from conceptatlas.editing import outcomes
from conceptatlas.editing.outcomes import Row, outcome_of
from conceptatlas.editing.roles import FITTED, HELD_BACK, LISTED
from conceptatlas.editing.verdict import SHARES, figure, verdict
from conceptatlas.io.tables import provenance
from conceptatlas.io.text import first_few, printable

_ARM_ENDINGS = {"edit": "", "noise": ", noise", "matched": ", other tokens"}
_ARM_ENDINGS["listed"] = ", listed terms alone"


def arm_title(row: Row) -> str:
    if row["arm"] in outcomes.FREE_CONTROLS:
        return row["arm"]
    return row["method"] + _ARM_ENDINGS[row["arm"]]


def score_lines(scores: pa.Table) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "edit": arm_title(row),
            "measure": printable(row["metric"]),
            "before": figure(row, row["before"]),
            "after": figure(row, row["value"]),
            "change [95% interval]": change_text(row),
            "limit": _limit_text(row),
        }
        for row in scores.to_pylist()
    )


def _limit_text(row: Row) -> str:
    if row["limit"] is None:
        return "edit ahead" if row["passes"] else ""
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
    facts, rows = provenance(scores), outcomes.edit_rows(scores)
    found = [f"The output is {facts['output']}, in {facts['origin']}.", *facts["warnings"]]
    if concept := facts.get("concept"):
        found.append(
            f"The concept lies in {first_few(concept['communities'])} at k = {concept['k']}. "
            f"Beside the {concept[LISTED]:,} terms, {concept[FITTED]:,} members were fitted on, "
            f"and {concept[HELD_BACK]:,} were edited but held back from the fit."
        )
    if curve := facts.get("curve"):
        cuts = ", ".join(f"{point['cut']:.0%} at {point['strength']:g}" for point in curve)
        found.append(
            f"The strength is {facts['strength']:g}. On a part of the fitting sentences, the cut "
            f"was {cuts}."
        )
    if (sampled := facts.get("control_terms", facts["terms"])) < facts["terms"]:
        found.append(f"Noise is measured on {sampled} of the terms, drawn at random.")
    if unmeasured := facts.get("unmeasured"):
        found.append(f"Not judged, since the model showed none before: {', '.join(unmeasured)}.")
    blinding = outcomes.contests(rows, "blinding")
    if blinding and not any(row["passes"] for row in blinding):
        found.append(
            'To blind a text in Python, with your terms and their plurals in a list: re.sub(r"\\b('
            f'" + "|".join(map(re.escape, terms)) + r")\\b", {str(facts["stand_in"])!r}, text, '
            "flags=re.IGNORECASE)"
        )
    if outcomes.goal_of(rows)["metric"] == outcomes.ERRORS and not facts["labelled_texts"]:
        found.append("No real text was judged. Give a sample of yours as 'labelled'.")
    found.append("Mending one output for some terms is not fairness in general.")
    return [*map(printable, found)]


def verdict_page(scores: pa.Table) -> str:
    paragraphs = [textwrap.fill(text, 100) for text in (verdict(scores), *remarks(scores))]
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
    caution = "" if outcome in outcomes.PASSING else " **This edit has not passed its proof.**"
    return "\n\n".join(
        [
            f"---\ntags:\n- conceptatlas\n{base_model}---",
            f"# Verdict: {outcome}",
            _plain(verdict(scores)) + caution,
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


def _change(row: Row, value: float | None) -> str:
    if value is None:
        return "-"
    if row["is_relative"]:
        return f"{value:+.1%}"
    return f"{100 * value:+.1f} points" if row["metric"].startswith(SHARES) else f"{value:+.3f}"


def _plain(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>&|~$!#])", r"\\\1", printable(text))
