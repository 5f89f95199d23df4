"""Print the evaluation's tables in docs/reproduction.md, from a results folder.

The folder needs the models albert-base-v2, t5-base and glove.
"""

import sys
from pathlib import Path

import pandas as pd
import yaml

from conceptatlas import Results, open_results
from conceptatlas.evaluation.naming import divergence
from outside_data import row

PUBLISHED = yaml.safe_load(Path(__file__).with_name("published_communities.yaml").read_text())
MODELS = ("albert-base-v2", "t5-base", "glove")


def counterparts(results: Results, number: int) -> None:
    """For each row of a table, show the community with the strongest evidence for its label.

    Precision depends on size, so only those of half to twice the paper's size compete. No
    community is used twice, and a label that comes again gets one apart from the first.
    """
    evaluation = results.evaluation(PUBLISHED[number]["model"])
    scores = evaluation.precision.to_pandas()
    overall = scores[scores.facet == "overall"].set_index(["reference", "community"]).precision
    stability = evaluation.stability.to_pandas().set_index("community").stability
    scores = scores[scores.significant]
    scores = scores.assign(evidence=scores["size"] * divergence(scores.precision, scores.base_rate))
    ranked = scores.sort_values("evidence", ascending=False, kind="stable")
    used: list[tuple[str, str]] = []
    print(f"\ntable {number}")
    for title, precision, size, reference, facet, label in PUBLISHED[number]["rows"]:
        fits = (ranked.reference == reference) & (ranked.facet == facet) & (ranked.label == label)
        fits &= ranked["size"].between(size / 2, size * 2)
        free = (
            found
            for found in ranked[fits].itertuples()
            if not any(
                path == found.community or (label == earlier and nested(path, found.community))
                for earlier, path in used
            )
        )
        theirs = precision if isinstance(precision, str) else f"{precision:.2f}"
        if (found := next(free, None)) is None:
            row(title, theirs, size, "none significant", "", "", "", "")
            continue
        used.append((label, found.community))
        counted = "names_or_places" if number == 7 else reference
        share = overall.get((counted, found.community))
        ours = f"{found.precision:.2f}" if share is None else f"{share:.2f} / {found.precision:.2f}"
        chance = f"{found.base_rate:.3f}"
        row(
            title,
            theirs,
            size,
            ours,
            found.size,
            chance,
            found.k,
            f"{stability[found.community]:.2f}",
        )


def nested(first: str, second: str) -> bool:
    return f"{first}_".startswith(f"{second}_") or f"{second}_".startswith(f"{first}_")


def summaries(results: Results, model: str) -> None:
    evaluation = results.evaluation(model)
    order = evaluation.number_order.to_pandas()
    order = order[order.group != "community"].pivot_table(
        "order", ["group", "kind", "word_start", "size"], ["reading", "strictness"]
    )
    findings = results.path / "models" / model / "findings"
    selection, levels = (pd.read_csv(findings / f"{name}.csv") for name in ("selection", "levels"))
    cases, geography = evaluation.case_variants.to_pandas(), evaluation.geography.to_pandas()
    for table in (order, levels, selection[selection.communities > 0], cases.dropna(), geography):
        print(f"\n{model}\n{table.round(3).to_string()}")


if __name__ == "__main__":
    folder = open_results(*sys.argv[1:])
    for table_number in PUBLISHED:
        counterparts(folder, table_number)
    for name in MODELS:
        summaries(folder, name)
    matching = folder.matching().to_pandas()
    print(
        matching[matching.model_a.isin(MODELS) & matching.model_b.isin(MODELS)].round(3).to_string()
    )
