"""Which model holds the user's categories best.

A category's score is the chance that a member lies nearer to the centre of the other members than
an outsider does: the area under the ROC curve, which is 0.5 by chance.
"""

import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.special import stdtrit

from conceptatlas.embeddings.table import Embeddings
from conceptatlas.evaluation.pooling import Pooler
from conceptatlas.evaluation.user_terms import centres_of_the_others, members_by_category
from conceptatlas.evaluation.words import folded
from conceptatlas.io.tables import provenance, table_of, with_provenance

logger = logging.getLogger(__name__)

ALL = "(all)"
_FEWEST_OUTSIDERS, _MOST_OUTSIDERS = 2, 2000
_SCHEMA = pa.schema(
    dict.fromkeys(("reference", "category", "model"), pa.string())
    | {"coverage": pa.float64(), "terms": pa.int64(), "pooled": pa.int64()}
    | dict.fromkeys(("score", "low", "high", "chance"), pa.float64())
    | {"terms_single": pa.int64()}
    | dict.fromkeys(("score_single", "low_single", "high_single"), pa.float64())
)
Record = dict[str, Any]


def ranking_table(models: Mapping[str, Embeddings], references: Sequence[pa.Table]) -> pa.Table:
    """Return a row per category and model, the best model first."""
    poolers = {name: Pooler(model) for name, model in sorted(models.items())}
    rows = []
    for reference in references:
        name = provenance(reference)["reference"]["name"]
        found = sorted(
            _rows(poolers, members_by_category(reference)),
            key=lambda row: (row["category"], -np.nan_to_num(row["score"])),
        )
        rows += [row | {"reference": name, "chance": 0.5} for row in found]
    sources = {name: model.provenance for name, model in models.items()}
    return with_provenance(table_of(rows, _SCHEMA), models=sources)


def ranking_findings(ranking: pa.Table) -> Iterator[str]:
    rows = [row for row in ranking.to_pylist() if row["score"] is not None]
    for reference in dict.fromkeys(row["reference"] for row in rows):
        reference_rows = [row for row in rows if row["reference"] == reference]
        shown = [row for row in reference_rows if row["category"] == ALL] or reference_rows
        scores = ", ".join(f"{row['model']} {row['score']:.2f}" for row in shown)
        yield (
            f"How well {reference} is held, where chance is 0.5: {scores}. That is on "
            f"{shown[0]['terms']:,} terms, {shown[0]['terms_single']:,} of them single tokens."
        )


def _rows(poolers: dict[str, Pooler], members: dict[str, list[str]]) -> Iterator[Record]:
    listed = sorted({term for terms in members.values() for term in terms})
    others = _shared_words(poolers, listed)
    pieces = {
        name: {term: pooler.pieces(term) for term in listed + others}
        for name, pooler in poolers.items()
    }
    shared = [term for term in listed if all(pieces_of[term] for pieces_of in pieces.values())]
    single = [
        term for term in shared if all(len(pieces_of[term]) == 1 for pieces_of in pieces.values())
    ]
    for name, pooler in poolers.items():
        pieces_of, known = pieces[name], shared + others
        pooled = sum(len(pieces_of[term]) > 1 for term in listed)
        logger.info("%s: %d of %d terms are pooled from pieces", name, pooled, len(listed))
        vectors = dict(zip(known, pooler.vectors([pieces_of[t] for t in known], True), strict=True))
        scores = {
            end: _scores(vectors, members, usable, others)
            for end, usable in (("", shared), ("_single", single))
        }
        for category in scores[""]:
            terms = members.get(category, listed)
            row: Record = {"model": name, "category": category}
            row["coverage"] = np.mean([bool(pieces_of[term]) for term in terms])
            row["pooled"] = sum(len(pieces_of[term]) > 1 for term in {*terms} & {*shared})
            for end, found in scores.items():
                row |= {key + end: value for key, value in found[category].items()}
            yield row


def _shared_words(poolers: dict[str, Pooler], listed: list[str]) -> list[str]:
    """Return a sample of the words that every model has and that the user did not list.

    A category is scored against these if the user's list has too few terms outside it.
    """
    vocabularies = (
        {
            folded(text)
            for text, starts in zip(pooler.words.texts, pooler.words.starts, strict=True)
            if starts
        }
        for pooler in poolers.values()
    )
    common = set.intersection(*vocabularies) - {*map(folded, listed)}
    words = sorted(word for word in common if word.isalnum())
    return words[:: len(words) // _MOST_OUTSIDERS + 1]


def _scores(
    vectors: dict[str, np.ndarray],
    members: dict[str, list[str]],
    usable: list[str],
    others: list[str],
) -> dict[str, Record]:
    found = {}
    for category, terms in members.items():
        in_category = {*terms}
        inside = [term for term in usable if term in in_category]
        outside = [term for term in usable if term not in in_category]
        outside = outside if len(outside) >= _FEWEST_OUTSIDERS else others
        outside = outside[:: len(outside) // _MOST_OUTSIDERS + 1]
        rows = (np.array([vectors[term] for term in side]) for side in (inside, outside))
        can_score = len(inside) > 1 and len(outside) >= _FEWEST_OUTSIDERS
        found[category] = {"terms": len(inside)} | (separation(*rows) if can_score else {})
    if len(members) > 1:
        scored = [row for row in found.values() if "score" in row]
        found[ALL] = {"terms": len(usable)}
        if scored:
            mean = np.mean([row["score"] for row in scored])
            found[ALL]["score"] = mean
            for end, side in (("low", -1), ("high", 1)):  # Zou and Donner's rule for a sum
                gaps = [row[end] - row["score"] for row in scored]
                found[ALL][end] = mean + side * np.linalg.norm(gaps) / len(scored)
    return {category: {"score": np.nan} | row for category, row in found.items()}


def separation(members: np.ndarray, outsiders: np.ndarray) -> Record:
    """Return the score with its 95% interval, which is Wilson's for the effective count of pairs.

    The variance is DeLong's. A member counts twice, since it also makes the others' centre.
    """
    centres = centres_of_the_others(members)
    wins = (
        1 + np.sign(np.einsum("ij,ij->i", members, centres)[:, None] - centres @ outsiders.T)
    ) / 2
    score, count = wins.mean(), len(members)
    variance = 2 * wins.mean(axis=1).var(ddof=1) / count + wins.mean(axis=0).var(ddof=1) / len(
        outsiders
    )
    # With a perfect score the sample shows no variance, though there is some.
    effective = min(score * (1 - score) / variance if variance else np.inf, 2 * min(wins.shape))
    squared = stdtrit(count - 1, 0.975) ** 2 / effective
    middle, margin = score + squared / 2, np.sqrt(squared * (score * (1 - score) + squared / 4))
    low, high = (np.clip((middle + side * margin) / (1 + squared), 0, 1) for side in (-1, 1))
    return {"score": score, "low": min(low, score), "high": max(high, score)}
