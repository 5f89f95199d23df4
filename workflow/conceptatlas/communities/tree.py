"""The hierarchy as tables: paths, sizes and member hashes."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from conceptatlas.communities.settings import HierarchySettings
from conceptatlas.io.tables import provenance, read_table, with_provenance

logger = logging.getLogger(__name__)

ROOT = "0"


@dataclass(frozen=True, repr=False, eq=False)
class Hierarchy:
    """Nested communities of one vocabulary.

    Attributes:
        communities: ``token_id``, ``k`` and ``community``; a row per kept token and k.
        tree: ``k``, ``community``, ``parent``, ``size``, ``members_hash``; a row per community.
    """

    communities: pa.Table
    tree: pa.Table

    @property
    def provenance(self) -> dict[str, Any]:
        """The model, settings and package versions behind this hierarchy."""
        return provenance(self.tree)

    def __repr__(self) -> str:
        counts = self.tree["k"].value_counts().to_pylist()
        levels = ", ".join(f"{level['counts']:,} at k={level['values']}" for level in counts)
        return f"<Hierarchy: {levels}>"


def open_hierarchy(communities: Path, tree: Path) -> Hierarchy:
    return Hierarchy(read_table(communities), read_table(tree))


def tabulate(
    levels: Sequence[np.ndarray],
    token_ids: np.ndarray,
    settings: HierarchySettings,
    model: dict[str, Any],
    approximation: dict[str, Any] | None = None,
) -> Hierarchy:
    """Name each level's communities. Siblings are numbered by size, then by lowest token id."""
    memberships, branches = [], []
    parent_of_row, parent_paths = np.zeros(len(token_ids), np.int64), [ROOT]
    for k, labels in zip(settings.k, levels, strict=True):
        _, first_rows, number, sizes = np.unique(
            labels, return_index=True, return_inverse=True, return_counts=True
        )
        order = np.lexsort((first_rows, -sizes, parent_of_row[first_rows]))
        community_of_row = np.argsort(order)[number]
        sizes, parents = sizes[order], parent_of_row[first_rows[order]]
        ranks = np.arange(len(parents)) - np.searchsorted(parents, parents)
        above = [parent_paths[parent] for parent in parents.tolist()]
        paths = [f"{path}_{rank}" for path, rank in zip(above, ranks.tolist(), strict=True)]
        members = token_ids[np.argsort(community_of_row, kind="stable")]
        branch = {
            "k": np.full(len(paths), k, np.int32),
            "community": paths,
            "parent": above,
            "size": sizes.astype(np.int64),
            "members_hash": [members_hash(ids) for ids in np.split(members, sizes.cumsum()[:-1])],
        }
        membership = {
            "token_id": token_ids.astype(np.int64),
            "k": np.full(len(token_ids), k, np.int32),
            "community": pa.array(paths).take(community_of_row),
        }
        logger.info("k = %d: %s communities", k, f"{len(paths):,}")
        branches.append(pa.table(branch))
        memberships.append(pa.table(membership))
        parent_of_row, parent_paths = community_of_row, paths
    facts = {"model": model, "settings": settings.plain()}
    if approximation:
        facts["approximate_search"] = approximation
    return Hierarchy(
        communities=with_provenance(pa.concat_tables(memberships), **facts),
        tree=with_provenance(pa.concat_tables(branches), **facts),
    )


def members_hash(sorted_token_ids: np.ndarray) -> str:
    """Return 16 hex digits of the SHA-256 of the ids as little-endian 64-bit integers."""
    return hashlib.sha256(sorted_token_ids.astype("<i8").tobytes()).hexdigest()[:16]


def tree_hash(tree: pa.Table) -> str:
    """Return 16 hex digits that change with the members of any community."""
    return hashlib.sha256("".join(tree["members_hash"].to_pylist()).encode()).hexdigest()[:16]
