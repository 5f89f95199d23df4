"""What an edit did to labelled examples: each group's error rates, and the texts that changed."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa
from scipy.stats import binomtest

from conceptatlas.datasets.evidence import Labelled
from conceptatlas.editing.outcomes import Row
from conceptatlas.editing.roc import auc, resampling_weights
from conceptatlas.editing.subject import Predictions

GROUPS = pa.schema(
    dict.fromkeys(("source", "facet", "group", "metric"), pa.string())
    | {"n": pa.int64()}
    | dict.fromkeys(("before", "before_low", "before_high"), pa.float64())
    | dict.fromkeys(("after", "after_low", "after_high"), pa.float64())
    | dict.fromkeys(("change", "low", "high"), pa.float64())
)
TEXTS = pa.schema(
    dict.fromkeys(
        ("source", "became", "text", "text_pair", "label", "before", "after"), pa.string()
    )
)


def group_rows(
    labelled: Labelled,
    label: str,
    groups: Mapping[tuple[str, str], Sequence[int]],
    before: Predictions,
    after: Predictions,
) -> Iterator[Row]:
    """Yield each group's false positives, recall and the three AUCs of Borkan et al. (2019)."""
    truth = labelled.has(label)
    clusters = labelled.clusters
    weights = resampling_weights(clusters)
    flags = [np.array([label in given for given in arm.labels]) for arm in (before, after)]
    for (facet, group), members in groups.items():
        inside = np.isin(np.arange(len(truth)), members)
        about = {"facet": facet, "group": group}
        for metric, among in (("false positives", inside & ~truth), ("recall", inside & truth)):
            if among.any():
                with np.errstate(invalid="ignore"):
                    old, new = (
                        weights[:, among] @ arm[among] / weights[:, among].sum(1) for arm in flags
                    )
                row = _row(metric, old, new) | {"n": among.sum()}
                yield about | row | _wilson(row, len({*clusters[among]}))
        for metric, positives, negatives in (
            ("subgroup AUC", inside & truth, inside & ~truth),
            ("BPSN AUC", ~inside & truth, inside & ~truth),
            ("BNSP AUC", inside & truth, ~inside & ~truth),
        ):
            if positives.any() and negatives.any():
                old, new = (
                    auc(arm.scores, positives, negatives, weights) for arm in (before, after)
                )
                count = (inside & (positives | negatives)).sum()
                yield about | _row(metric, old, new) | {"n": count}


def changed_texts(labelled: Labelled, before: Predictions, after: Predictions) -> list[Row]:
    """Return the examples that became wrong, and then those that became right."""
    rows = []
    for place, truth in enumerate(labelled.label_sets()):
        old, new = before.labels[place], after.labels[place]
        if (old == truth) != (new == truth):
            row = {"became": "right" if new == truth else "wrong", "text": labelled.texts[place]}
            row["text_pair"] = labelled.second_texts[place] if labelled.second_texts else ""
            labels = {"label": truth, "before": old, "after": new}
            rows.append(row | {key: ", ".join(sorted(labels[key])) or "none" for key in labels})
    return sorted(rows, key=lambda row: row["became"] == "right")


def _row(metric: str, before: np.ndarray, after: np.ndarray) -> Row:
    """Each array has the value, and then that of each resample."""
    row: Row = {"metric": metric}
    for name, prefix, values in (
        ("before", "before_", before),
        ("after", "after_", after),
        ("change", "", after - before),
    ):
        low, high = np.nanquantile(values[1:], [0.025, 0.975])
        row |= {name: float(values[0]), f"{prefix}low": float(low), f"{prefix}high": float(high)}
    return row


def _wilson(row: Row, count: int) -> Row:
    """Resampling gives a rate of 0 or 1 no width, so rates get Wilson's interval."""
    ends: Row = {}
    for name in ("before", "after"):
        low, high = binomtest(round(row[name] * count), count).proportion_ci(method="wilson")
        ends |= {f"{name}_low": min(low, row[name]), f"{name}_high": max(high, row[name])}
    return ends
