"""Whether tokens that differ only in letter case stay together (appendix G)."""

from collections import defaultdict

import numpy as np
import pyarrow as pa

from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.evaluation.settings import NullSettings

_SCHEMA = pa.schema(
    {
        "k": pa.int32(),
        "groups": pa.int64(),
        "tokens": pa.int64(),
        "together": pa.float64(),
        "whole_groups": pa.float64(),
        "shuffled": pa.float64(),
    }
)


def case_variants(model: ClusteredEmbeddings, settings: NullSettings) -> pa.Table:
    """Return, at each k, the share of such tokens whose community holds one of their variants."""
    words, partitions = model.words, model.partitions
    spellings: dict[tuple[str, bool], dict[str, int]] = defaultdict(dict)
    for row, (text, start) in enumerate(zip(words.texts, words.starts, strict=True)):
        spellings[text.lower(), start].setdefault(text, row)
    groups = [list(rows.values()) for rows in spellings.values() if len(rows) > 1]
    rows = np.array([row for group in groups for row in group], np.int64)
    group_sizes = np.array([len(group) for group in groups], np.int64)
    group_of = np.repeat(np.arange(len(groups)), group_sizes)

    def fellows(communities: np.ndarray) -> np.ndarray:
        cells = group_of * len(partitions.sizes) + communities
        _, cell, counts = np.unique(cells, return_inverse=True, return_counts=True)
        return counts[cell]

    random = np.random.default_rng(settings.seed)
    records = []
    for k, level in zip(partitions.ks, partitions.levels, strict=True):
        record: dict[str, object] = {"k": k, "groups": len(groups), "tokens": len(rows)}
        if groups:
            found = fellows(level[rows])
            drawn = (random.choice(level, len(rows), False) for _ in range(settings.shuffles))
            record |= {
                "together": np.mean(found > 1),
                "whole_groups": len(set(group_of[found == group_sizes[group_of]])) / len(groups),
                "shuffled": np.mean([np.mean(fellows(sample) > 1) for sample in drawn]),
            }
        records.append(record)
    return partitions.with_provenance(
        pa.Table.from_pylist(records, _SCHEMA), settings=settings.plain()
    )
