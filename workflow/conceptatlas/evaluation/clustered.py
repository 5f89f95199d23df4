"""A model under evaluation: its embeddings, its words and its communities."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from conceptatlas.communities.tree import Hierarchy, open_hierarchy
from conceptatlas.embeddings.table import Embeddings, open_embeddings
from conceptatlas.evaluation.partitions import Partitions
from conceptatlas.evaluation.words import Words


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
