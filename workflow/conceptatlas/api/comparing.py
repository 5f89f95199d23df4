"""The function `compare`."""

from collections.abc import Sequence
from typing import Any

from conceptatlas.alignment.comparison import (
    NEIGHBOURS,
    Checkpoint,
    Comparison,
    compare_checkpoints,
    matched_rows,
)
from conceptatlas.api.functions import Source, as_embeddings, is_model, load_embeddings
from conceptatlas.api.progress import shows_progress
from conceptatlas.auditing.result import Audit
from conceptatlas.communities.fuzzy import fuzzy_graph
from conceptatlas.communities.runs import find_levels
from conceptatlas.communities.settings import HierarchySettings
from conceptatlas.communities.tree import tabulate
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.core.parallel import thread_count
from conceptatlas.embeddings.sources import default_name
from conceptatlas.embeddings.table import Embeddings
from conceptatlas.evaluation.naming import name_table
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.evaluation.stability import SEEDS_FOR_A_CEILING, measure_stability
from conceptatlas.search.backends import choose_backend
from conceptatlas.search.exact import nearest_neighbours
from conceptatlas.search.ranking import unit_rows


@shows_progress
def compare(
    before: Embeddings | Source,
    after: Embeddings | Source,
    *,
    audits: Sequence[Audit] = (),
    k: int | Sequence[int] = HierarchySettings().k,
    tokenizer: Any = None,
    threads: int | None = None,
) -> Comparison:
    """Show what training changed in a model's table, beside the noise of a seed.

    Args:
        before: Loaded embeddings, or anything that `load_embeddings` reads.
        after: The same for a checkpoint that was trained from it.
        audits: An audit of each, with the same terms, to tell which effects grew.
        k: The levels of the hierarchies, as in `find_hierarchy`.
        tokenizer: The tokenizer of loaded models.
        threads: None uses every core.

    Raises:
        ConceptAtlasError: A source cannot be read, or the two differ in width.
    """
    settings, threads = HierarchySettings.parse({"k": k}), thread_count(threads)
    if len(audits) not in (0, 2):
        raise ConceptAtlasError("audits takes two: the one before, and the one after.")
    models = [
        load_embeddings(own, tokenizer=tokenizer) if is_model(own) else as_embeddings(own)
        for own in (before, after)
    ]
    matched_rows(*models)  # which refuses a wrong pair before any search

    def checkpoint(model: Embeddings, audit: Audit | None, seeds: int) -> Checkpoint:
        unit, backend = unit_rows(model.vectors, model.kept_ids), choose_backend("auto")
        near = nearest_neighbours(unit, settings.k[0] - 1, backend=backend, threads=threads)
        graph = fuzzy_graph(near, threads=threads)
        levels = find_levels(unit, graph, settings, threads=threads)
        clustered = ClusteredEmbeddings(
            model, tabulate(levels, model.kept_ids, settings, model.provenance, None)
        )
        return Checkpoint(
            default_name(model.provenance["source"]),
            clustered,
            near.indices[:, :NEIGHBOURS].copy(),
            measure_stability(clustered, graph, seeds, threads).reseeded,
            name_table(clustered),
            (audit.terms, audit.swaps) if audit else (),
        )

    return compare_checkpoints(
        *map(checkpoint, models, audits or (None, None), (SEEDS_FOR_A_CEILING, 0))
    )
