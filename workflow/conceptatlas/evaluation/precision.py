"""Each community's precision for the labels of a reference, beside what chance would give."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from conceptatlas.evaluation.labels import LABEL, Labels, carriers_of, incidence
from conceptatlas.evaluation.partitions import Partitions
from conceptatlas.evaluation.settings import NullSettings
from conceptatlas.evaluation.significance import overlap_p_values, q_values, wilson_interval

# The best label and the runner-up are listed even when they are not significant.
_ALWAYS_LISTED = 2


def precision_table(
    partitions: Partitions, references: Sequence[Labels], settings: NullSettings
) -> pa.Table:
    tables = [_score(partitions, labels, settings) for labels in references]
    sources = {
        labels.reference["name"]: {
            key: value for key, value in labels.reference.items() if key != "positions"
        }
        for labels in references
    }
    return partitions.with_provenance(
        pa.concat_tables(tables), references=sources, settings=settings.plain()
    )


def core_precision_table(
    partitions: Partitions, precision: pa.Table, carriers: pa.Table, core: np.ndarray
) -> pa.Table:
    """Count each row of ``precision`` again, among the members of its community's core."""
    flags, label = carriers_of(carriers, precision, len(partitions.token_ids))
    pairs = np.c_[partitions.levels[core], np.nonzero(core)[1]]
    members, community = (
        incidence(pairs, partitions.members.shape),
        partitions.numbers_of(precision),
    )
    size = members.sum(axis=1)[community]
    hits = (members @ flags)[community, label] if len(label) else np.zeros(0, np.int64)
    shares = hits / np.maximum(size, 1), *wilson_interval(hits, np.maximum(size, 1))
    columns = {"size": size.astype(np.int64), "hits": hits.astype(np.int64)}
    for name, values in zip(("precision", "low", "high"), shares, strict=True):
        columns[name] = pa.array(values, mask=size == 0)
    labels = {key: precision[key] for key in LABEL}
    return partitions.with_provenance(partitions.table(community, **labels, **columns))


def _score(partitions: Partitions, labels: Labels, settings: NullSettings) -> pa.Table:
    population = len(partitions.token_ids)
    totals = np.bincount(labels.tokens.indices, minlength=len(labels.names))
    facet_of = np.unique([facet for facet, _ in labels.names], return_inverse=True)[1]
    counts = (partitions.members @ labels.tokens).tocoo()
    # Of two labels with equal hits, the rarer says more.
    order = np.lexsort(
        (counts.col, totals[counts.col], -counts.data, facet_of[counts.col], counts.row)
    )
    community, label, hits = (part[order] for part in (counts.row, counts.col, counts.data))
    group = community.astype(np.int64) * len(labels.names) + facet_of[label]
    rank = _position_in_group(group)
    p_value = overlap_p_values(hits, partitions.sizes[community], totals[label], population)
    q_value = q_values(p_value, len(partitions.sizes) * len(labels.names))

    listed = (rank <= _ALWAYS_LISTED) | (q_value < settings.alpha)
    community, label, hits, group, rank, p_value, q_value = (
        column[listed] for column in (community, label, hits, group, rank, p_value, q_value)
    )
    size, base_rate = partitions.sizes[community], totals[label] / population
    lift, significant = hits / size / base_rate, q_value < settings.alpha
    # One chance hit on a rare label has a huge lift, so only significant labels are ranked by it.
    lift_rank = np.empty(len(lift), np.int32)
    lift_rank[np.lexsort((rank, -lift, ~significant, group))] = _position_in_group(group)
    # A facet's columns are adjacent, so its label of rank r is r - 1 places after its first.
    place = np.searchsorted(facet_of, facet_of[label]) + rank - 1
    sizes, size_index = np.unique(size, return_inverse=True)
    shuffled = _shuffled_hits(labels, facet_of, sizes, settings)[size_index, place] / size
    facets = pa.array([facet for facet, _ in labels.names], pa.string())
    names = pa.array([name for _, name in labels.names], pa.string())
    table = partitions.table(
        community,
        facet=facets.take(label),
        label=names.take(label),
        rank=rank,
        size=size,
        hits=hits.astype(np.int64),
        precision=hits / size,
        **dict(zip(("low", "high"), wilson_interval(hits, size), strict=True)),
        recall=hits / totals[label],
        base_rate=base_rate,
        shuffled=shuffled,
        lift=lift,
        lift_rank=pa.array(lift_rank, mask=~significant),
        p_value=p_value,
        q_value=q_value,
        significant=significant,
    )
    return table.add_column(0, "reference", pa.repeat(labels.reference["name"], len(table)))


def _position_in_group(sorted_groups: np.ndarray) -> np.ndarray:
    starts = np.searchsorted(sorted_groups, sorted_groups)
    return (np.arange(len(sorted_groups)) - starts + 1).astype(np.int32)


def _shuffled_hits(
    labels: Labels, facet_of: np.ndarray, sizes: np.ndarray, settings: NullSettings
) -> np.ndarray:
    """Return, for random communities of each size, the mean hits of each facet's labels by rank.

    A random community also gets to pick its best label, which the base rate leaves out. The first
    s tokens of a shuffled vocabulary are a random community of size s, so one shuffle serves all.
    """
    population, width = labels.tokens.shape
    entries = labels.tokens.tocoo()
    smallest_with = np.searchsorted(sizes, np.arange(population), side="right")
    facets = [np.flatnonzero(facet_of == facet) for facet in np.unique(facet_of)]
    random = np.random.default_rng(settings.seed)
    total = np.zeros((len(sizes), width))
    for _ in range(settings.shuffles):
        cells = random.permutation(smallest_with)[entries.row] * width + entries.col
        added = np.bincount(cells, minlength=(len(sizes) + 1) * width)
        hits = added.reshape(len(sizes) + 1, width)[:-1].cumsum(axis=0, dtype=np.int32)
        for columns in facets:
            span = slice(columns[0], columns[-1] + 1)
            total[:, span] += np.sort(hits[:, span], axis=1)[:, ::-1]
    return total / settings.shuffles
