"""The target `communities`: from a table to its neighbours, their graph, and the hierarchy."""

import logging
from typing import Any, NamedTuple

from scipy.sparse import csr_array

from conceptatlas.communities.fuzzy import fuzzy_graph
from conceptatlas.communities.levels import find_levels
from conceptatlas.communities.settings import HierarchySettings
from conceptatlas.communities.tree import Hierarchy, tabulate
from conceptatlas.embeddings.table import Embeddings
from conceptatlas.search.approximate import approximate_neighbours
from conceptatlas.search.backends import choose_backend
from conceptatlas.search.exact import nearest_neighbours, shard_rows
from conceptatlas.search.neighbours import Neighbours
from conceptatlas.search.ranking import unit_rows
from conceptatlas.search.settings import SearchSettings

logger = logging.getLogger(__name__)


class FirstSearch(NamedTuple):
    neighbours: Neighbours
    approximation: dict[str, Any] | None = None  # the method and recall, unless it was exact


def find_neighbours(
    model: Embeddings, k: int, search: SearchSettings, threads: int, shard: int = 0
) -> FirstSearch:
    """Search the whole vocabulary, or one of its shards. ``k`` counts the token itself."""
    unit = unit_rows(model.vectors, model.kept_ids)
    logger.info("searching the neighbours of %s tokens", f"{len(unit):,}")
    if search.approximate:
        return FirstSearch(*approximate_neighbours(unit, k - 1, search.probes, threads=threads))
    backend = choose_backend(search.backend, turn=shard)
    rows = shard_rows(len(unit), shard, search.shards)
    return FirstSearch(nearest_neighbours(unit, k - 1, rows=rows, backend=backend, threads=threads))


def build_hierarchy(
    model: Embeddings,
    graph: csr_array,
    approximation: dict[str, Any] | None,
    settings: HierarchySettings,
    threads: int,
) -> Hierarchy:
    logger.info("splitting the tokens into communities")
    unit = unit_rows(model.vectors, model.kept_ids)
    levels = find_levels(unit, graph, settings, threads=threads)
    return tabulate(levels, model.kept_ids, settings, model.provenance, approximation)


def find_hierarchy(
    model: Embeddings, settings: HierarchySettings, search: SearchSettings, threads: int
) -> Hierarchy:
    neighbours, approximation = find_neighbours(model, settings.k[0], search, threads)
    graph = fuzzy_graph(neighbours, threads=threads)
    del neighbours  # they take as much memory as the graph
    return build_hierarchy(model, graph, approximation, settings, threads)


def headline(hierarchy: Hierarchy) -> str:
    ks, sizes = (hierarchy.tree[column].to_numpy() for column in ("k", "size"))
    first, last = ks.max(), ks.min()
    tokens = sizes[ks == first].sum()
    text = f"{tokens:,} tokens form {(ks == first).sum():,} communities at k = {first}"
    if last != first:
        text += f", and {(ks == last).sum():,} at k = {last}"
    return f"{text}."
