"""Communities that something duller than meaning explains: spelling, length, or no training.

A rule explains a community when it picks the members out of the community that they split from.
So adverbs are flagged where they part from other words, but the kinds of adverb below are not.
"""

import unicodedata
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from conceptatlas.evaluation.labels import incidence
from conceptatlas.evaluation.partitions import ClusteredEmbeddings, Partitions, first_of_each
from conceptatlas.evaluation.significance import overlap_p_values, q_values
from conceptatlas.evaluation.undertrained import row_lengths, undertrained_signs, unused_rows
from conceptatlas.evaluation.words import Words

# A correlation of this size accounts for half of the variance.
_EXPLAINS_FROM = 0.5**0.5
_TRIMMED_SHARE = 0.05
_LONGEST_AFFIX = 6


def flag_table(model: ClusteredEmbeddings, alpha: float) -> pa.Table:
    partitions, vectors, rows = (
        model.partitions,
        model.embeddings.vectors,
        model.embeddings.kept_ids,
    )
    lengths, unused = row_lengths(vectors, rows), unused_rows(model.embeddings.tokens, len(vectors))
    rules, spelling_score, by_spelling = _best_spelling_rule(model.words, partitions, alpha)
    norm_score, by_norm = _band_of_lengths(lengths, partitions, alpha)
    signs = {
        name: sign.is_shown for name, sign in undertrained_signs(vectors, rows, unused).items()
    }
    undertrained = partitions.members @ np.any(list(signs.values()), axis=0) / partitions.sizes
    commonest = np.argmax([partitions.members @ shown for shown in signs.values()], axis=0)
    table = partitions.table(
        spelling=by_spelling,
        spelling_rule=pa.array(rules, pa.string()),
        spelling_score=pa.array(spelling_score, from_pandas=True),
        norm=by_norm,
        norm_score=pa.array(norm_score, from_pandas=True),
        mean_norm=partitions.members @ lengths / partitions.sizes,
        undertrained=undertrained > 0.5,
        undertrained_share=undertrained,
        undertrained_sign=pa.array(np.array(list(signs))[commonest], mask=undertrained == 0),
    )
    return partitions.with_provenance(table, settings={"alpha": alpha})


def _correlation(
    hits: np.ndarray, size: np.ndarray, picked: np.ndarray, pool: np.ndarray
) -> np.ndarray:
    """Correlate being a member with being picked, over a pool of tokens (Matthews' coefficient)."""
    hits, size, picked, pool = (part.astype(np.float64) for part in (hits, size, picked, pool))
    spread = np.sqrt(size * (pool - size) * picked * (pool - picked))
    return np.divide(hits * pool - size * picked, spread, np.zeros(len(hits)), where=spread > 0)


def _pool_sizes(partitions: Partitions) -> np.ndarray:
    # The root comes last, where the index -1 finds it.
    return np.append(partitions.sizes, len(partitions.token_ids))[partitions.split_from]


def _best_spelling_rule(
    words: Words, partitions: Partitions, alpha: float
) -> tuple[list[str | None], np.ndarray, np.ndarray]:
    rules, follows = spelling_rules(words)
    population, count = len(words.texts), len(partitions.sizes)
    totals = np.bincount(follows.indices, minlength=len(rules))
    counts = partitions.members @ follows
    counts.sort_indices()
    found = counts.tocoo()
    is_common = (found.data > 1) & (2 * found.data >= partitions.sizes[found.row])
    community, rule, hits = (part[is_common] for part in (found.row, found.col, found.data))
    best_rules: list[str | None] = [None] * count
    scores, flagged = np.full(count, np.nan), np.zeros(count, bool)
    if not len(hits):
        return best_rules, scores, flagged
    size, pool = partitions.sizes[community], partitions.split_from[community]
    picked = np.where(pool < 0, totals[rule], counts[pool, rule])
    score = _correlation(hits, size, picked, _pool_sizes(partitions)[community])
    # Among a few siblings some rule fits by luck, so it must also be too rare for that.
    q_value = q_values(overlap_p_values(hits, size, totals[rule], population), count * len(rules))
    explains = (score >= _EXPLAINS_FROM) & (q_value < alpha)
    wording = np.array([len(text) for text in rules])[rule]  # on a tie, "ly" says more than "y"
    best = first_of_each(community, ~explains, -score, totals[rule], -wording)
    scores[community[best]], flagged[community[best]] = score[best], explains[best]
    for place, chosen in zip(community[best], rule[best], strict=True):
        best_rules[place] = rules[chosen]
    return best_rules, scores, flagged


def _band_of_lengths(
    lengths: np.ndarray, partitions: Partitions, alpha: float
) -> tuple[np.ndarray, np.ndarray]:
    """Score the rule "its length lies in the band that holds the middle 90% of the members"."""
    # Rows stored at length one differ by rounding alone, which must not count.
    bands = np.unique(np.round(np.log(lengths), 3), return_inverse=True)[1]
    count, width = len(partitions.sizes), bands.max() + 1
    owners = np.vstack([partitions.levels, np.full(len(lengths), count)])
    keys = np.sort(owners * width + bands, axis=None)
    starts, trimmed = partitions.members.indptr, (_TRIMMED_SHARE * partitions.sizes).astype(int)
    low, high = keys[starts[:-1] + trimmed] % width, keys[starts[1:] - 1 - trimmed] % width

    def within(owner: np.ndarray) -> np.ndarray:
        return np.searchsorted(keys, owner * width + high + 1) - np.searchsorted(
            keys, owner * width + low
        )

    hits, picked = within(np.arange(count)), within(partitions.split_from % (count + 1))
    pool = _pool_sizes(partitions)
    score = _correlation(hits, partitions.sizes, picked, pool)
    # The band was fitted, so every band of the pool counts as tried.
    p_value = overlap_p_values(hits, partitions.sizes, picked, pool) * pool * (pool + 1) / 2
    flagged = (score >= _EXPLAINS_FROM) & (q_values(np.minimum(p_value, 1), count) < alpha)
    return np.where((partitions.sizes > 1) & (pool > partitions.sizes), score, np.nan), flagged


def spelling_rules(words: Words) -> tuple[list[str], csr_array]:
    """Return the rules, and a row per token with a one for each rule that it follows."""
    columns: dict[str, int] = {}
    pairs = [
        (row, columns.setdefault(rule, len(columns)))
        for row, (text, start) in enumerate(zip(words.texts, words.starts, strict=True))
        for rule in _rules_of(text, start)
    ]
    return list(columns), incidence(pairs, (len(words.texts), len(columns)))


def _rules_of(text: str, starts_word: bool) -> Iterator[str]:
    lower = text.lower()
    for length in range(1, min(len(lower), _LONGEST_AFFIX) + 1):
        yield f"starts with '{lower[:length]}'"
        yield f"ends with '{lower[-length:]}'"
    yield f"has length {len(text)}"
    yield "starts a word" if starts_word else "is a piece of a word"
    if text.isupper():
        yield "is in capitals"
    if text[:1].isupper():
        yield "starts with a capital"
    if text.isalpha():
        script = unicodedata.name(text[0], "unknown").split()[0]
        yield f"is in the {script.title()} script"
    elif any(map(str.isdigit, text)):
        yield "holds a digit"
    elif not any(map(str.isalpha, text)):
        yield "holds only symbols"
