"""The function `compare`."""

import os
from collections.abc import Sequence
from typing import Any, Literal

from conceptatlas.api.audit_result import Audit
from conceptatlas.api.evaluating import Categories, Evaluator
from conceptatlas.api.functions import Source, as_embeddings, is_model, load_embeddings
from conceptatlas.api.progress import shows_progress
from conceptatlas.communities.fuzzy import fuzzy_graph
from conceptatlas.communities.run import build_hierarchy, find_neighbours
from conceptatlas.communities.settings import HierarchySettings
from conceptatlas.comparing.result import Comparison
from conceptatlas.comparing.run import (
    NEIGHBOURS,
    Checkpoint,
    compare_checkpoints,
    matched_rows,
)
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.core.parallel import thread_count
from conceptatlas.embeddings.sources import default_name
from conceptatlas.embeddings.table import Embeddings
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.evaluation.settings import EvaluationSettings, StabilitySettings
from conceptatlas.evaluation.stability import SEEDS_FOR_A_CEILING, measure_stability
from conceptatlas.search.settings import SearchSettings

_DEFAULTS = EvaluationSettings()


@shows_progress
def compare(
    before: Embeddings | Source,
    after: Embeddings | Source,
    *,
    audits: Sequence[Audit] = (),
    k: int | Sequence[int] = HierarchySettings().k,
    runs: int = SEEDS_FOR_A_CEILING,
    categories: Categories | None = None,
    names: Literal["names_dataset", "faker", "none"] = _DEFAULTS.names,
    places: Literal["countrystatecity", "none"] = _DEFAULTS.places,
    wordnet: str | os.PathLike[str] = _DEFAULTS.wordnet,
    tokenizer: Any = None,
    threads: int | None = None,
) -> Comparison:
    """Show what training changed in a model's table, beside the noise of a seed.

    Args:
        before: Loaded embeddings, or anything that `load_embeddings` reads.
        after: The same for a checkpoint that was trained from it.
        audits: An audit of each, with the same terms, to tell which effects grew.
        k: The levels of the hierarchies, as in `find_hierarchy`.
        runs: How many other seeds show what changes by chance. Only the first three count.
        categories: Your own words, as in `evaluate`. They and the next three name the communities.
        names: The lists of personal names.
        places: The list of places.
        wordnet: WordNet's folder, "auto" or "none".
        tokenizer: The tokenizer of loaded models.
        threads: None uses every core.

    Raises:
        ConceptAtlasError: A source cannot be read, or the two differ in width.
    """
    settings, threads = HierarchySettings.parse({"k": k}), thread_count(threads)
    if len(audits) not in (0, 2):
        raise ConceptAtlasError("audits takes two: the one before, and the one after.")
    evaluator = Evaluator({"names": names, "places": places, "wordnet": wordnet}, categories)
    runs = StabilitySettings.parse({"runs": runs}).runs
    models = [
        load_embeddings(model, tokenizer=tokenizer) if is_model(model) else as_embeddings(model)
        for model in (before, after)
    ]
    matched_rows(*models)  # which refuses a wrong pair before any search

    def checkpoint(model: Embeddings, audit: Audit | None) -> Checkpoint:
        neighbours, _ = find_neighbours(model, settings.k[0], SearchSettings(), threads)
        graph = fuzzy_graph(neighbours, threads=threads)
        hierarchy = build_hierarchy(model, graph, None, settings, threads)
        clustered = ClusteredEmbeddings(model, hierarchy)
        stable = measure_stability(clustered, graph, runs, threads)
        return Checkpoint(
            default_name(model.provenance["source"]),
            clustered,
            neighbours.indices[:, :NEIGHBOURS].copy(),
            stable.reseeded,
            evaluator.evaluate(clustered, stable).community_names,
            (audit.terms, audit.swaps) if audit else (),
        )

    return compare_checkpoints(*map(checkpoint, models, audits or (None, None)))
