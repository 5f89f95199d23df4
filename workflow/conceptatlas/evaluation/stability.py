"""How well each community survives a change of seed (Hennig, 2007: cluster-wise Jaccard)."""

from collections.abc import Iterable
from itertools import chain, islice

import numpy as np
import pyarrow as pa
from scipy.sparse import coo_array, csr_array

from conceptatlas.communities.runs import levels_by_seed
from conceptatlas.communities.settings import HierarchySettings
from conceptatlas.evaluation.partitions import ClusteredEmbeddings, Partitions
from conceptatlas.search.ranking import unit_rows

SEEDS_FOR_A_CEILING = 3
_AGREEMENT_SCHEMA = pa.schema(
    {
        "k": pa.int32(),
        "seed": pa.int64(),
        "communities": pa.int64(),
        "adjusted_rand": pa.float64(),
    }
)


def measure_stability(
    model: ClusteredEmbeddings, graph: csr_array, runs: int, threads: int = 1
) -> tuple[pa.Table, pa.Table, np.ndarray]:
    """Build the hierarchy with the next ``runs`` seeds, from the first level's ``graph``.

    Returns:
        The `stability_tables`, and the first seeds' labels by seed, level and token.
    """
    settings = HierarchySettings.parse(model.hierarchy.provenance["settings"])
    seeds = [(settings.seed + step) % 2**32 for step in range(1, runs + 1)]
    unit = unit_rows(model.embeddings.vectors, model.embeddings.kept_ids)
    others = levels_by_seed(unit, graph, settings, seeds, threads)
    kept = [*islice(others, SEEDS_FOR_A_CEILING)]
    tables = stability_tables(model.partitions, zip(seeds, chain(kept, others), strict=True))
    return *tables, np.array(kept, np.int32).reshape(len(kept), *model.partitions.levels.shape)


def stability_tables(
    partitions: Partitions, others: Iterable[tuple[int, list[np.ndarray]]]
) -> tuple[pa.Table, pa.Table]:
    """Compare a hierarchy with the levels that other seeds give.

    Returns:
        Each community's stability, and each seed's agreement at every k.
    """
    seeds, jaccards, cohesions, agreement = [], [], [], []
    pairs = partitions.sizes * (partitions.sizes - 1)
    for seed, levels in others:
        jaccard, kept_pairs = np.zeros((2, len(partitions.sizes)))
        for k, ours, theirs in zip(partitions.ks, partitions.levels, levels, strict=True):
            table = _contingency(ours, theirs)
            union = partitions.sizes[table.row] + np.bincount(theirs)[table.col] - table.data
            np.maximum.at(jaccard, table.row, table.data / union)
            np.add.at(kept_pairs, table.row, table.data * (table.data - 1))
            scores = {
                "communities": len(np.unique(theirs)),
                "adjusted_rand": adjusted_rand(ours, theirs),
            }
            agreement.append({"k": k, "seed": seed, **scores})
        seeds.append(seed)
        jaccards.append(jaccard)
        cohesions.append(kept_pairs / np.maximum(pairs, 1))
    unknown = pa.nulls(len(pairs), pa.float64())
    stability = partitions.table(
        stability=np.mean(jaccards, axis=0) if seeds else unknown,
        lowest=np.min(jaccards, axis=0) if seeds else unknown,
        together=pa.array(np.mean(cohesions, axis=0), mask=pairs == 0) if seeds else unknown,
    )
    by_seed = pa.Table.from_pylist(agreement, _AGREEMENT_SCHEMA)
    settings = {"runs": len(seeds), "seeds": seeds}
    return partitions.with_provenance(stability, settings=settings), partitions.with_provenance(
        by_seed, settings=settings
    )


def adjusted_rand(first: np.ndarray, second: np.ndarray) -> float:
    """Return the adjusted Rand index of two labellings (Hubert and Arabie, 1985)."""
    counts = (_contingency(first, second).data, np.bincount(first), np.bincount(second))
    both, in_first, in_second = (int(part @ (part - 1)) for part in counts)
    expected = in_first * in_second / max(len(first) * (len(first) - 1), 1)
    room = (in_first + in_second) / 2 - expected
    return (both - expected) / room if room else 1.0


def _contingency(first: np.ndarray, second: np.ndarray) -> coo_array:
    return csr_array((np.ones(len(first), np.int64), (first, second))).tocoo()
