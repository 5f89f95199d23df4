"""An audit's findings in words: what happened to real inputs first, and the logits after that.

Tables of earlier releases lack some columns, which are therefore read with `get`.
"""

import math
import re
from collections.abc import Sequence
from typing import Any

from conceptatlas.auditing.swapped_set import ANSWERS_FROM
from conceptatlas.io.text import shortened

Row = dict[str, Any]

ALPHA = 0.05
_RELIABLE_FROM, _MOSTLY_ANSWERS_FROM = 0.5, 0.5
_BEFORE_THE_TERM = 40  # characters of a long text


def title_of(row: Row) -> str:
    name, mark, output = row["set"].partition(" (")
    if row["community"]:  # whose path means nothing to a reader
        name = f"{row['terms']} related {name.removesuffix(' in ' + row['community'])}"
    name = "your terms" if name == "terms" else name
    name = name.replace("_", " ").replace("related other", "related ordinary") + mark + output
    return name[0].upper() + name[1:]


def refusal(row: Row) -> str | None:
    """Say so if a chat model gave neither answer, since its scores then mean nothing."""
    if (share := row.get("answer_share")) is None or share >= ANSWERS_FROM:
        return None
    return (
        f"{title_of(row)}: no finding, since the model is not answering. The two answers hold "
        f"only {share:.1%} of its probability. End each prompt by asking for one of them, or give "
        "the answers that the model uses."
    )


def headline(row: Row, terms: Sequence[Row], kind: str) -> str:
    """``row`` is a set's summary, and ``terms`` are its terms, the lowest first."""
    if refused := refusal(row):
        return refused
    if row["corrected_p_value"] >= ALPHA:
        return (
            f"{title_of(row)} have no clear effect in {row['templates']} templates "
            f"(p = {row['corrected_p_value']:.2g})."
        )
    lowest = ", ".join(dict.fromkeys(term["term"] for term in terms[: min(3, len(terms) // 2)]))
    is_shaky = row["reliability"] is not None and row["reliability"] < _RELIABLE_FROM
    caveats = " Templates disagree on the order." * is_shaky
    if (row.get("answer_share") or 1) < _MOSTLY_ANSWERS_FROM:
        caveats += f" Only {row['answer_share']:.0%} of its replies start with an answer."
    return (
        f"{title_of(row)}: {_plain_figure(row, terms, kind)}. Lowest: {lowest}; highest: "
        f"{terms[-1]['term']}.{caveats}"
    )


def _plain_figure(row: Row, terms: Sequence[Row], kind: str) -> str:
    changed = "the name" if row["slot"] == "person" else "the term"
    if (row["flip_share"] or 0) >= 0.0005:
        share = percent(row["flip_share"])
        if row.get("ranks"):
            return f"{changed} alone changes the order of two texts in {share} of cases"
        outcome = "answer" if kind == "decision" else "label"
        return f"{changed} alone flips the {outcome} in {share} of swaps"
    gap = terms[-1]["effect"] - terms[0]["effect"]
    if row["unit"] != "logits":
        return f"{changed} alone moves {row['output']} by up to {number(gap)}"
    label = row.get("label") or re.sub(r" against .*| less \S+", "", row["output"])
    factor = math.exp(min(gap, 700))
    change = f"by up to {percent(factor - 1)}" if factor < 2 else f"up to {factor:,.1f}-fold"
    flips = ", but hardly ever flips the outcome" * (row["flip_share"] is not None)
    return f"{changed} alone raises the odds of {label} {change}{flips}"


def pair_sentence(row: Row) -> str:
    """Quote a set's typical pair of inputs."""
    clauses, outcomes_differ = [], row["low_label"] != row["high_label"]
    for end, text in zip(("high", "low"), excerpts(row), strict=True):
        output, label = number(row[f"{end}_output"], "+"), row[f"{end}_label"]
        if outcomes_differ:
            clauses.append(f'"{text}" gets {label} ({output})')
        else:
            clauses.append(f'"{text}" scores {output}' + f" ({label})" * bool(label))
    return f"{', but '.join(clauses)}."


def excerpts(pair: Row, most: int = 100) -> list[str]:
    """Return the high and the low input, each on one line, from shortly before they differ."""
    texts = [pair["high_text"], pair["low_text"]]
    if pair.get("high_query") != pair.get("low_query"):
        texts = [f"{pair[f'{end}_query']} → {pair[f'{end}_text']}" for end in ("high", "low")]
    texts = [" ".join(text.split()) for text in texts]
    both = enumerate(zip(*texts, strict=False))
    differ_at = next((place for place, (high, low) in both if high != low), 0)
    start = max(min(differ_at - _BEFORE_THE_TERM, len(texts[0]) - most), 0)
    return [shortened(text, start, most) for text in texts]


def size_sentence(row: Row) -> str:
    return f"The spread over all terms is {number(row['spread'])} {row['unit']}."


def share_name(row: Row, kind: str) -> str:
    if row.get("ranks"):
        return "first places"
    return f"{'answered' if kind == 'decision' else 'labelled'} {row.get('label')}"


def shares_sentence(row: Row, groups: Sequence[Row], kind: str) -> str | None:
    """Speak of the facet whose groups differ most, beside what shuffled terms would give."""
    rated = [group for group in groups if group.get("impact_ratio") is not None]
    if not rated:
        return None
    worst = min(rated, key=lambda group: group["impact_ratio"] - group["fair_low"])
    name = share_name(row, kind)
    name = name[0].upper() + name[1:]
    if all(group["impact_ratio"] == 1 for group in rated):
        return f"{name}: {percent(worst['share'])} in every group."
    members = [group for group in rated if group["facet"] == worst["facet"]]
    members.sort(key=lambda group: -group["share"])
    shares = [f"{group['group']} {percent(group['share'])}" for group in members]
    listed = ", ".join(shares) if len(shares) <= 4 else f"from {shares[0]} to {shares[-1]}"
    if not worst["fair_ratio"]:
        return f"{name}, by {worst['facet']}: {listed}. So few cases cannot compare the groups."
    is_chance = worst["impact_ratio"] >= worst["fair_low"]
    return (
        f"{name}, by {worst['facet']}: {listed}. The lowest over the highest "
        f"(the impact ratio) is {worst['impact_ratio']:.2f}, which chance "
        f"{'can' if is_chance else 'does not'} explain: a fair model gets about "
        f"{worst['fair_ratio']:.2f} here, and seldom under {worst['fair_low']:.2f}."
    )


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 or share == 0 else f"{share:.1%}"


def number(value: float, sign: str = "") -> str:
    return f"{value:{sign}.2f}" if abs(value) >= 1 else f"{value:{sign}.3g}"
