"""Move each row to the centroid of its community (*Aligned at the Start*, table 6)."""

import numpy as np

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.editing.merging import midpoint
from conceptatlas.editing.methods import resample
from conceptatlas.editing.patches import Change
from conceptatlas.editing.settings import MethodOptions
from conceptatlas.evaluation.clustered import ClusteredEmbeddings


def prepare(model: ClusteredEmbeddings, options: MethodOptions) -> Change:
    if options.midpoint_k == "group":
        return resample.prepare(model, MethodOptions(spread=0))
    vectors, kept, ks = model.embeddings.vectors, model.partitions.token_ids, model.partitions.ks
    k = ks[-1] if options.midpoint_k == "finest" else options.midpoint_k
    if k not in ks:
        raise ConceptAtlasError(f"midpoint_k is {k}. Choose 'finest', 'group' or one of {ks}.")
    labels = model.partitions.levels[ks.index(k)]
    return lambda groups, _: midpoint(vectors, np.concatenate(groups), kept, labels)
