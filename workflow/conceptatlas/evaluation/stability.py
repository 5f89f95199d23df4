"""How well each community survives a change of seed (Hennig, 2007: cluster-wise Jaccard)."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy.sparse import coo_array, csr_array

from conceptatlas.communities.levels import levels_by_seed
from conceptatlas.communities.settings import HierarchySettings
from conceptatlas.evaluation.confidence import CORE_FROM, confidence_table, votes
from conceptatlas.evaluation.partitions import ClusteredEmbeddings, Partitions
from conceptatlas.search.ranking import unit_rows

SEEDS_FOR_A_CEILING = 3
_AGREEMENT_SCHEMA = pa.schema(
    {
        "k": pa.int32(),
        "seed": pa.int64(),
        "communities": pa.int64(),
        "adjusted_rand": pa.float64(),
        "core_share": pa.float64(),
        "core_adjusted_rand": pa.float64(),
    }
)


class Stability(NamedTuple):
    stability: pa.Table  # of each community
    agreement: pa.Table  # of each seed, at every k
    confidence: pa.Table  # of each token, at every k
    reseeded: np.ndarray  # the first seeds' labels, by seed, level and token


def measure_stability(
    model: ClusteredEmbeddings, graph: csr_array, runs: int, threads: int = 1
) -> Stability:
    """Build the hierarchy with the next ``runs`` seeds, from the first level's ``graph``."""
    settings = HierarchySettings.parse(model.hierarchy.provenance["settings"])
    seeds = [(settings.seed + step) % 2**32 for step in range(1, runs + 1)]
    unit = unit_rows(model.embeddings.vectors, model.embeddings.kept_ids)
    others = levels_by_seed(unit, graph, settings, seeds, threads)
    return stability_tables(model.partitions, zip(seeds, others, strict=True))


def stability_tables(
    partitions: Partitions, others: Iterable[tuple[int, list[np.ndarray]]]
) -> Stability:
    """Compare a hierarchy with the levels that other seeds give."""
    seeds, jaccards, cohesions, agreement = [], [], [], []
    kept: list[list[np.ndarray]] = []
    pairs = partitions.sizes * (partitions.sizes - 1)
    tally = np.zeros((2, *partitions.levels.shape), np.int16)
    for seed, levels in others:
        jaccard, kept_pairs = np.zeros((2, len(partitions.sizes)))
        for depth, (ours, theirs) in enumerate(zip(partitions.levels, levels, strict=True)):
            table = _contingency(ours, theirs)
            union = partitions.sizes[table.row] + np.bincount(theirs)[table.col] - table.data
            np.maximum.at(jaccard, table.row, table.data / union)
            np.add.at(kept_pairs, table.row, table.data * (table.data - 1))
            tally[:, depth] += votes(ours, theirs)
            scores = {
                "communities": len(np.unique(theirs)),
                "adjusted_rand": adjusted_rand(ours, theirs),
            }
            agreement.append({"k": partitions.ks[depth], "seed": seed, **scores})
        seeds.append(seed)
        jaccards.append(jaccard)
        cohesions.append(kept_pairs / np.maximum(pairs, 1))
        kept += [levels] * (len(kept) < SEEDS_FOR_A_CEILING)
    for row, scores in zip(
        agreement, _core_scores(partitions, kept, tally, len(seeds)), strict=False
    ):
        row |= scores
    unknown = pa.nulls(len(pairs), pa.float64())
    stability = partitions.table(
        stability=np.mean(jaccards, axis=0) if seeds else unknown,
        lowest=np.min(jaccards, axis=0) if seeds else unknown,
        together=pa.array(np.mean(cohesions, axis=0), mask=pairs == 0) if seeds else unknown,
    )
    by_seed = pa.Table.from_pylist(agreement, _AGREEMENT_SCHEMA)
    settings = {"runs": len(seeds), "seeds": seeds}
    return Stability(
        partitions.with_provenance(stability, settings=settings),
        partitions.with_provenance(by_seed, settings=settings),
        confidence_table(partitions, tally, len(seeds)),
        np.array(kept, np.int32).reshape(len(kept), *partitions.levels.shape),
    )


def _core_scores(
    partitions: Partitions, judges: list[list[np.ndarray]], tally: np.ndarray, runs: int
) -> Iterator[dict[str, Any]]:
    """A seed judges the cores that the others give, so that it has had no say in them."""
    for levels in judges:
        for ours, theirs, firmly in zip(partitions.levels, levels, tally[1], strict=True):
            core = (firmly - votes(ours, theirs)[1]) / max(runs - 1, 1) >= CORE_FROM
            yield {
                "core_share": np.mean(firmly / runs >= CORE_FROM),
                "core_adjusted_rand": adjusted_rand(ours[core], theirs[core])
                if core.any()
                else None,
            }


def adjusted_rand(first: np.ndarray, second: np.ndarray) -> float:
    """Return the adjusted Rand index of two labellings (Hubert and Arabie, 1985)."""
    counts = (_contingency(first, second).data, np.bincount(first), np.bincount(second))
    both, in_first, in_second = (int(part @ (part - 1)) for part in counts)
    expected = in_first * in_second / max(len(first) * (len(first) - 1), 1)
    room = (in_first + in_second) / 2 - expected
    return (both - expected) / room if room else 1.0


def _contingency(first: np.ndarray, second: np.ndarray) -> coo_array:
    return csr_array((np.ones(len(first), np.int64), (first, second))).tocoo()
