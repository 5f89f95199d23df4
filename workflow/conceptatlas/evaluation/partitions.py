"""A hierarchy as arrays. Tokens are numbered as kept rows, and communities as rows of the tree."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from conceptatlas.communities.tree import Hierarchy, open_hierarchy, tree_hash
from conceptatlas.embeddings.table import Embeddings, open_embeddings
from conceptatlas.evaluation.words import Words
from conceptatlas.io.tables import provenance, with_provenance

_COLUMNS_PER_PASS = 256


@dataclass(frozen=True, eq=False)
class Partitions:
    hierarchy: Hierarchy
    ks: list[int]
    token_ids: np.ndarray
    levels: np.ndarray  # [depth, token] is the token's community at that depth

    @classmethod
    def of(cls, hierarchy: Hierarchy) -> Self:
        ks = hierarchy.tree["k"].unique().to_pylist()
        paths = hierarchy.tree["community"].combine_chunks()
        numbers = pc.index_in(hierarchy.communities["community"], paths).to_numpy()
        levels = numbers.astype(np.int64).reshape(len(ks), -1)
        token_ids = hierarchy.communities["token_id"].to_numpy()[: levels.shape[1]]
        return cls(hierarchy, ks, token_ids, levels)

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.hierarchy.tree["size"].to_numpy()

    @cached_property
    def members(self) -> csr_array:
        """A row per community, with a one for each of its tokens."""
        tokens = np.tile(np.arange(len(self.token_ids)), len(self.ks))
        return csr_array((np.ones(len(tokens), np.int32), (self.levels.ravel(), tokens)))

    def tokens_of(self, community: int, among: np.ndarray | None = None) -> np.ndarray:
        """``among`` has a flag by level and token."""
        start, stop = self.members.indptr[community : community + 2]
        rows = self.members.indices[start:stop]
        return rows if among is None else rows[among[start // len(self.token_ids), rows]]

    def numbers_of(self, table: pa.Table) -> np.ndarray:
        """Return the row in the tree of each ``community`` in ``table``."""
        paths = self.hierarchy.tree["community"].combine_chunks()
        return pc.index_in(table["community"], paths).to_numpy()

    @cached_property
    def split_from(self) -> np.ndarray:
        """Each community's nearest ancestor that is larger than itself, or -1 for the root."""
        ancestor = np.full(len(self.sizes), -1)
        for above, below in zip(self.levels, self.levels[1:], strict=False):
            is_smaller = self.sizes[below] < self.sizes[above]
            ancestor[below] = np.where(is_smaller, above, ancestor[above])
        return ancestor

    def table(self, communities: np.ndarray | None = None, /, **columns: Any) -> pa.Table:
        """Return ``columns`` after the k and path of the given communities, or of all."""
        named = self.hierarchy.tree.select(["k", "community"])
        named = named if communities is None else named.take(communities)
        return pa.table({"k": named["k"], "community": named["community"], **columns})

    def with_provenance(self, table: pa.Table, **facts: Any) -> pa.Table:
        """Attach ``facts``, and say which model and hierarchy the table is about."""
        return with_tree_provenance(table, self.hierarchy.tree, **facts)


def with_tree_provenance(table: pa.Table, tree: pa.Table, **facts: Any) -> pa.Table:
    record = provenance(tree)
    about = {
        "model": record["model"],
        "hierarchy": record["settings"],
        "tree_hash": tree_hash(tree),
    }
    return with_provenance(table, **about, **facts)


def first_of_each(groups: np.ndarray, *keys: np.ndarray) -> np.ndarray:
    """Return, for each group in rising order, the position that sorts first by ``keys``."""
    order = np.lexsort((*keys[::-1], groups))
    return order[np.unique(groups[order], return_index=True)[1]]


@dataclass(frozen=True, eq=False)
class ClusteredEmbeddings:
    embeddings: Embeddings
    hierarchy: Hierarchy

    @classmethod
    def open(cls, vectors: Path, tokens: Path, communities: Path, tree: Path) -> Self:
        return cls(open_embeddings(vectors, tokens), open_hierarchy(communities, tree))

    @cached_property
    def words(self) -> Words:
        return Words(self.embeddings.tokens)

    @cached_property
    def partitions(self) -> Partitions:
        return Partitions.of(self.hierarchy)

    @cached_property
    def typical_first(self) -> list[np.ndarray]:
        """Each community's members, ordered along the way from the vocabulary's mean to its own.

        By plain cosine, rows that sit at the centre of everything would lead every community.
        """
        from conceptatlas.core.parallel import blocks
        from conceptatlas.search.ranking import unit_rows

        partitions = self.partitions
        unit = unit_rows(self.embeddings.vectors, partitions.token_ids)
        members, sizes = partitions.members.astype(np.float32), partitions.sizes.astype(np.float32)
        closeness = np.zeros(partitions.levels.shape)
        for columns in blocks(unit.shape[1], _COLUMNS_PER_PASS):
            part = np.ascontiguousarray(unit[:, columns])
            leaning = members @ part / sizes[:, None] - part.mean(axis=0)
            for depth, level in enumerate(partitions.levels):
                closeness[depth] += np.einsum("ij,ij->i", part, leaning[level])
        order = np.lexsort((-closeness.ravel(), partitions.levels.ravel())) % len(unit)
        return np.split(order, members.indptr[1:-1])
