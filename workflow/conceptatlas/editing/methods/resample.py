"""Draw new rows around the group's mean (*Aligned at the Start*, table 5)."""

import numpy as np

from conceptatlas.editing.patches import Change
from conceptatlas.editing.settings import MethodOptions
from conceptatlas.evaluation.partitions import ClusteredEmbeddings


def prepare(model: ClusteredEmbeddings, options: MethodOptions) -> Change:
    def resample(ids: np.ndarray, random: np.random.Generator) -> np.ndarray:
        rows = model.embeddings.vectors[ids].astype(np.float64)
        return random.normal(rows.mean(axis=0), options.spread * rows.std(axis=0), rows.shape)

    return lambda groups, random: np.vstack([resample(ids, random) for ids in groups])
