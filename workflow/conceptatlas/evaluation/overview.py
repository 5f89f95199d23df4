"""A model in a few lines: each level's counts, and the communities most worth a look."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.evaluation.findings import (
    FLAGS,
    KINDS,
    LISTED_ABOVE_SIZE,
    NAME_SHARE,
    Findings,
    Record,
)
from conceptatlas.evaluation.significance import divergence, overlap_p_values
from conceptatlas.io.text import small_share

_HEADLINES = 8
_LABEL = ["community", "reference", "facet", "label"]


def finding_tables(findings: Findings, agreement: pa.Table) -> dict[str, Iterator[list[object]]]:
    """Return each table by its name."""
    return {kind: findings.table(kind) for kind in KINDS} | {
        "categories": findings.own_categories(),
        "levels": level_rows(findings, agreement),
        "selection": selection_rows(findings),
    }


def level_rows(findings: Findings, agreement: pa.Table) -> Iterator[list[object]]:
    """Yield a header, then a row per k."""
    by_seed = ("adjusted_rand", "core_share", "core_adjusted_rand")
    yield ["k", "communities", "significant", *FLAGS, "token_stability", *by_seed]
    for k in findings.tree["k"].unique().to_pylist():
        tree, precision, stability, flags, seeds = (
            table.filter(pc.field("k") == k)
            for table in (
                findings.tree,
                findings.precision,
                findings.stability,
                findings.flags,
                agreement,
            )
        )
        sizes = tree["size"].to_numpy()
        yield [
            k,
            len(tree),
            len(precision.filter(pc.field("significant"))["community"].unique()),
            *(pc.sum(flags[flag]).as_py() for flag in FLAGS),
            np.average(stability["stability"].to_numpy(), weights=sizes),
            *(pc.mean(seeds[column]).as_py() for column in by_seed),
        ]


def selection_rows(findings: Findings) -> Iterator[list[object]]:
    """Yield a header, then a row per kind of community and k.

    Communities chosen for their precision have a high one by construction. So the row also says
    how many name communities the same rule would choose if the tokens were shuffled.
    """
    yield [
        *("kind", "k", "communities", "significant", "size", "mean_precision", "pooled_precision"),
        *("recall", "base_rate", "shuffled", "shuffled_communities"),
    ]
    for kind in ("names", "places", "names_or_places"):
        of_kind = findings.precision.filter(
            (pc.field("reference") == KINDS[kind].reference) & (pc.field("facet") == "overall")
        )
        if not len(of_kind):
            continue
        base_rate, selected = of_kind["base_rate"][0].as_py(), findings.selected(kind)
        for k in findings.tree["k"].unique().to_pylist():
            rows = [row for row in selected if row["k"] == k]
            sizes = findings.tree.filter(pc.field("k") == k)["size"].to_numpy()
            size = sum(row["size"] for row in rows)
            yield [
                *(kind, k, len(rows), sum(row["significant"] for row in rows), size),
                _mean(rows, "precision"),
                sum(row["hits"] for row in rows) / size if rows else None,
                float(sum(row["recall"] for row in rows)),
                base_rate,
                _mean(rows, "shuffled"),
                _chance_selections(sizes, base_rate) if kind == "names" else None,
            ]


def _mean(rows: list[Record], column: str) -> float | None:
    return sum(row[column] for row in rows) / len(rows) if rows else None


def _chance_selections(sizes: np.ndarray, base_rate: float) -> float:
    """Return the expected number of name communities among random ones of these sizes."""
    population, listed = sizes.sum(), sizes[sizes > LISTED_ABOVE_SIZE]
    needed = np.ceil(NAME_SHARE * listed - 1e-9)
    return overlap_p_values(needed, listed, np.round(base_rate * population), population).sum()


def headlines(findings: Findings) -> list[dict[str, Any]]:
    """Choose unflagged communities with strong and stable evidence, one of each kind.

    Those of whole words go first, since a newcomer can read them.
    """
    flagged = np.any([findings.flags[flag].to_numpy() for flag in FLAGS], axis=0)
    named = findings.names.select([*_LABEL, "name"])
    named = named.append_column("stability", findings.stability["stability"]).filter(~flagged)
    large = findings.precision.filter(pc.field("size") > LISTED_ABOVE_SIZE)
    rows = large.join(named, _LABEL, join_type="inner").to_pylist()

    def strength(row: dict[str, Any]) -> tuple[bool, float, str]:
        evidence = row["size"] ** 0.5 * divergence(row["precision"], row["base_rate"])
        stability = 1 if row["stability"] is None else row["stability"]
        return "##" in row["name"], -evidence * stability**2, row["community"]

    chosen: list[dict[str, Any]] = []
    for row in sorted(rows, key=strength):
        is_user_label = row["facet"] == "label"
        alike = not is_user_label and any(_kind(other) == _kind(row) for other in chosen)
        repeats = any(other["label"] == row["label"] or _nested(other, row) for other in chosen)
        if len(chosen) < _HEADLINES and not alike and not repeats:
            chosen.append(row)
    return chosen


def in_words(row: dict[str, Any]) -> str:
    stability = "" if row["stability"] is None else f"; stability {row['stability']:.2f}"
    return (
        f"{row['name']} ({row['size']:,} tokens, {row['precision']:.0%} with that label against "
        f"{small_share(row['base_rate'])} of all{stability})."
    )


def _kind(row: dict[str, Any]) -> tuple[str, str]:
    return row["reference"], row["facet"]


def _nested(*rows: dict[str, Any]) -> bool:
    upper, lower = sorted(row["community"] for row in rows)
    return lower.startswith(f"{upper}_")
