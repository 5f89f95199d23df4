"""The verdict on an edit of terms in a few sentences: what improved, what it cost, what to do."""

import pyarrow as pa

from conceptatlas.editing import outcomes
from conceptatlas.editing.outcomes import IN_THE_TEMPLATES, Row, contests, edit_rows, goal_of
from conceptatlas.io.tables import provenance
from conceptatlas.io.text import printable

SHARES = (
    *("accuracy", "errors", "facts", "false positives", "flip share", "order flips", "recall"),
    *("ranking quality", "rows told", "search by name", "share given", "terms found"),
    *(outcomes.DEPENDENCE, outcomes.DEPENDING, outcomes.BALANCED_ACCURACY),
)
_CONTROL_NAMES = {
    "blinding": "blinding",
    "deleting": "deleting the words",
    "threshold": "moving the threshold",
}


def verdict_sentences(scores: pa.Table) -> list[str]:
    facts, rows, outcome = provenance(scores), edit_rows(scores), outcomes.outcome_of(scores)
    by_metric = {row["metric"]: row for row in rows}
    gains = _gains_in_labels if outcomes.ERRORS in by_metric else _gains_in_equality
    gains = _gains_in_independence if outcomes.DEPENDENCE in by_metric else gains
    first, *further = gains(by_metric, facts)
    # The first sentence is also quoted alone, among findings about unedited models.
    sentences = [f"With the edit, {first[0].lower()}{first[1:]}", *further]
    sentences += [*_on_texts(by_metric, facts), *_costs(rows)]
    sentences += [*_lost_recall(rows), *_controls(rows, facts)]
    if lack := outcomes.lack_of_evidence(scores):
        sentences.append(lack)
    elif outcome == outcomes.COST_UNKNOWN:
        sentences.append("Its accuracy is unknown without 'labelled' texts that hold the terms.")
    advice = "Ship it" if outcome in outcomes.PASSING else "Do not ship it"
    return [*map(printable, [*sentences, f"{advice}: {outcome}."])]


def verdict(scores: pa.Table) -> str:
    return " ".join(verdict_sentences(scores))


def _gains_in_equality(by_metric: dict[str, Row], facts: Row) -> list[str]:
    spread = goal_of([*by_metric.values()])
    sign = -1 if spread["change"] < 0 else 1
    name = f"{facts['terms']:,} {facts['set'].replace('_', ' ')}"
    if facts["settings"]["between"] == "groups":
        name = f"the groups of {facts['set']}"
    elif "concept" in facts:
        name += " that were held back from the fit"
    interval = ""
    if spread["low"] is not None and spread["high"] is not None:
        low, high = sorted(sign * spread[end] for end in ("low", "high"))
        interval = f" (95% interval {low:.0%} to {high:.0%})"
    sentences = [
        f"The spread between {name} {'fell' if sign < 0 else 'rose'} by "
        f"{abs(spread['change']):.0%}{interval}, in {spread['n']} sentences that no fit saw."
    ]
    for metric, what in (("flip share", "the label"), ("order flips", "the order of two texts")):
        if flips := by_metric.get(metric):
            sentences.insert(
                0,
                f"Swapping one of the {facts['set'].replace('_', ' ')} for another changes {what} "
                f"in {flips['value']:.1%} of cases, where it was {flips['before']:.1%}.",
            )
    return sentences


def _gains_in_independence(by_metric: dict[str, Row], facts: Row) -> list[str]:
    depending = by_metric[outcomes.DEPENDING]
    sentences = [
        f"In {depending['n']} of your texts, with {facts['set']} that no fit saw, the share whose "
        f"label depends on that word {_from_to(depending)}."
    ]
    if balanced := by_metric.get(outcomes.BALANCED_ACCURACY):
        sentences.append(
            f"Balanced accuracy there {_from_to(balanced)}. On the texts as you wrote them, where "
            f"a shortcut can help, accuracy {_from_to(by_metric[outcomes.AS_WRITTEN])}."
        )
    return sentences


def _gains_in_labels(by_metric: dict[str, Row], facts: Row) -> list[str]:
    where = f"In {facts['templates']} of {facts['origin']}".replace("of model", "model")
    found = _flags(by_metric, facts, IN_THE_TEMPLATES)
    errors = f"errors {_from_to(by_metric[outcomes.ERRORS])}"
    return [f"{where} that no fit saw, {found or errors}."]


def _on_texts(by_metric: dict[str, Row], facts: Row) -> list[str]:
    if not (count := facts.get("labelled_texts")):
        return []
    metric = next(name for name in ("accuracy", "squared error", "nDCG@10") if name in by_metric)
    found = _flags(by_metric, facts, "") or f"{metric} {_from_to(by_metric[metric])}"
    return [f"In your {count:,} labelled texts with a term, {found}."]


def _flags(by_metric: dict[str, Row], facts: Row, where: str) -> str | None:
    false = by_metric.get(f"false positives{where}")
    recall = by_metric.get(f"recall of {facts['label']}{where}")
    if not (false and recall):
        return None
    return (
        f"the share wrongly called {facts['label']} {_from_to(false)}, and the share rightly "
        f"called so {_from_to(recall)}"
    )


def _costs(rows: list[Row]) -> list[str]:
    if not (kept := [row for row in rows if row["role"] == "kept"]):
        return []
    kept.sort(key=lambda row: -row["change"] / row["limit"])
    if failed := [row for row in kept if not row["passes"]]:
        more = f", and {len(failed) - 2} more limits are broken" * (len(failed) > 2)
        return [f"It costs too much: {' and '.join(map(_cost, failed[:2]))}{more}."]
    if kept[0]["change"] / kept[0]["limit"] <= 0:
        return ["Nothing that has a limit got worse."]
    return [f"Every cost is within its limit. The nearest is that {_cost(kept[0])}."]


def _lost_recall(rows: list[Row]) -> list[str]:
    """Name the group that lost most recall, if it lost more than chance explains."""
    worst = (row for row in rows if row["metric"].startswith("recall for '"))
    clear = [row for row in worst if row["high"] is not None and row["high"] < 0]
    return [f"The {row['metric']} {_from_to(row)}." for row in clear[:1]]


def _cost(row: Row) -> str:
    metric = row["metric"]
    if metric.startswith("facts: "):
        lost = round(-row["change"] * row["n"])
        return f"{lost} of {row['n']} known answers are lost ({metric.removeprefix('facts: ')})"
    if row["is_relative"]:
        return f"the {metric} changed by {row['change']:+.1%}"
    if metric.startswith(SHARES) or metric.startswith(("AUC", "nDCG")):
        return f"{metric} {_from_to(row)}"
    return f"the {metric} moved by {abs(row['change']):.2g}"


def _controls(rows: list[Row], facts: Row) -> list[str]:
    sentences = []
    for control, name in _CONTROL_NAMES.items():
        against = contests(rows, control)
        if ahead := [row for row in against if row["passes"]]:
            # The user's own texts say more than templates do.
            best = min(ahead, key=lambda row: IN_THE_TEMPLATES in row["metric"])
            metric = best["metric"].removesuffix(f" against {control}").removeprefix("facts: ")
            metric = f"facts ({metric})" if best["metric"].startswith("facts: ") else metric
            figures = f"{figure(best, best['value'])} against {figure(best, best['before'])}"
            sentences.append(f"It beats {name} on {metric}: {figures}.")
        elif against and control == "blinding":
            sentences.append(
                f"Blinding does as well: replace every term by '{facts['stand_in']}' before the "
                "model sees the text."
            )
        elif against and control == "deleting":
            sentences.append("Deleting the concept's words from each text does as well.")
        elif against:
            sentences.append("Moving the threshold to as few false positives does as well.")
    return sentences


def _from_to(row: Row) -> str:
    before, after = figure(row, row["before"]), figure(row, row["value"])
    if before == after:
        return f"stayed at {before}"
    return f"{'fell' if row['change'] < 0 else 'rose'} from {before} to {after}"


def figure(row: Row, value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.1%}" if row["metric"].startswith(SHARES) else f"{value:.3f}"
