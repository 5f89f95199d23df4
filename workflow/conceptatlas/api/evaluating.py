"""The functions `evaluate` and `rank_models`."""

import logging
import os
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa

from conceptatlas.api.functions import Source, as_embeddings, find_hierarchy
from conceptatlas.api.progress import shows_progress
from conceptatlas.communities.fuzzy import fuzzy_graph
from conceptatlas.communities.tree import Hierarchy
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.core.parallel import thread_count
from conceptatlas.datasets.categories import given_categories
from conceptatlas.datasets.locations import HOW_TO_GET_WORDNET, find_wordnet
from conceptatlas.datasets.names import name_table as list_names
from conceptatlas.datasets.places import place_table
from conceptatlas.datasets.wordnet import wordnet_table
from conceptatlas.embeddings.sources import default_name
from conceptatlas.embeddings.table import Embeddings
from conceptatlas.evaluation.case_variants import case_variants
from conceptatlas.evaluation.category_scores import ranking_table
from conceptatlas.evaluation.confidence import in_core
from conceptatlas.evaluation.flags import flag_table
from conceptatlas.evaluation.geography import geographic_order
from conceptatlas.evaluation.labels import carrier_table
from conceptatlas.evaluation.naming import name_table
from conceptatlas.evaluation.number_order import number_order
from conceptatlas.evaluation.numerals import all_labels
from conceptatlas.evaluation.own_terms import term_table
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.evaluation.precision import core_precision_table, precision_table
from conceptatlas.evaluation.settings import EvaluationSettings, NullSettings, StabilitySettings
from conceptatlas.evaluation.stability import Stability, measure_stability, stability_tables
from conceptatlas.evaluation.stored import Evaluation
from conceptatlas.search.approximate import approximate_neighbours
from conceptatlas.search.backends import choose_backend
from conceptatlas.search.exact import nearest_neighbours
from conceptatlas.search.ranking import unit_rows

logger = logging.getLogger(__name__)

Categories = str | os.PathLike[str] | Mapping[str, Iterable[str]]

_DEFAULTS, _RUNS = EvaluationSettings(), StabilitySettings().runs


@shows_progress
def evaluate(
    embeddings: Embeddings | Source,
    *,
    hierarchy: Hierarchy | None = None,
    categories: Categories | None = None,
    names: Literal["names_dataset", "faker", "none"] = _DEFAULTS.names,
    places: Literal["countrystatecity", "none"] = _DEFAULTS.places,
    wordnet: str | os.PathLike[str] = _DEFAULTS.wordnet,
    runs: int = _RUNS,
    alpha: float = _DEFAULTS.alpha,
    shuffles: int = _DEFAULTS.shuffles,
    seed: int = _DEFAULTS.seed,
    threads: int | None = None,
) -> Evaluation:
    """Test a model's communities against outside data and other seeds, and name them.

    Args:
        embeddings: Loaded embeddings, or anything that `load_embeddings` reads.
        hierarchy: Their hierarchy. The default is that of `find_hierarchy`.
        categories: Your own words: a list for each category, or a file of words and labels.
        names: The lists of personal names to test against.
        places: The list of places.
        wordnet: WordNet's folder, "auto" or "none".
        runs: How many other seeds give stability and confidence. They take most of the time.
        alpha: The false discovery rate.
        shuffles: How many random communities give each baseline.
        seed: Decides those shuffles.
        threads: None uses every core.

    Raises:
        ConceptAtlasError: An argument is wrong, or the hierarchy is that of other embeddings.
    """
    wordnet = os.fspath(wordnet) if isinstance(wordnet, os.PathLike) else wordnet
    settings = EvaluationSettings.parse(
        {"names": names, "places": places, "wordnet": wordnet}
        | {"alpha": alpha, "shuffles": shuffles, "seed": seed}
    )
    null = NullSettings.parse(settings.part(NullSettings))
    runs, threads = StabilitySettings.parse({"runs": runs}).runs, thread_count(threads)
    own = [] if categories is None else [given_categories(categories)]
    if not (folder := find_wordnet(settings.wordnet)) and settings.wordnet == "auto":
        logger.warning("WordNet was not found, so it is left out. %s", HOW_TO_GET_WORDNET)
    loaded = as_embeddings(embeddings)
    model = ClusteredEmbeddings(loaded, hierarchy or find_hierarchy(loaded, threads=threads))
    is_same = model.hierarchy.provenance["model"].get("sha256") == loaded.provenance.get("sha256")
    if not (is_same and np.array_equal(model.partitions.token_ids, loaded.kept_ids)):
        raise ConceptAtlasError(
            "The hierarchy is that of other embeddings. Pass find_hierarchy(embeddings)."
        )
    logger.info("testing the communities against outside data")
    labels = all_labels([*_references(settings.names, settings.places, folder), *own], model.words)
    precision, carriers = precision_table(model.partitions, labels, null), carrier_table(labels)
    stable = stability_of(model, runs, threads)
    core = in_core(model.partitions, stable.confidence)
    logger.info("naming the communities")
    return Evaluation(
        precision=precision,
        stability=stable.stability,
        seed_agreement=stable.agreement,
        flags=flag_table(model, null.alpha),
        community_names=name_table(model, precision, carriers),
        geography=geographic_order(model, labels, null),
        number_order=number_order(model, settings.number_ranges, null),
        case_variants=case_variants(model, null),
        suggested_names=None,
        confidence=stable.confidence,
        core_precision=core_precision_table(model.partitions, precision, carriers, core),
        terms=term_table(model, own),
        _model=lambda: model,
    )


@shows_progress
def rank_models(
    models: Iterable[Embeddings | Source] | Mapping[str, Embeddings | Source],
    *,
    categories: Categories,
) -> pa.Table:
    """Score how well each model holds your categories, on the terms that all of them have.

    The ``score`` is the chance that a member lies nearer to the other members than a term of
    another category does. A term of several pieces gets the mean of their vectors, and
    ``score_single`` leaves such terms out. The category "(all)" has the mean of the others.

    Args:
        models: Loaded embeddings or anything that `load_embeddings` reads, in a list or by name.
        categories: A list of terms for each category, or a file of words and labels.

    Raises:
        ConceptAtlasError: A model or the categories cannot be read.
    """
    reference = given_categories(categories)
    if isinstance(models, Mapping):
        named = {str(name): as_embeddings(model) for name, model in models.items()}
    else:
        named, is_one = {}, isinstance(models, str | os.PathLike | Embeddings)
        for number, model in enumerate(map(as_embeddings, [models] if is_one else models), 1):
            name = default_name(model.provenance["source"])
            named[f"{name} ({number})" if name in named else name] = model
    if not named:
        raise ConceptAtlasError("There is no model to rank. Give one or more.")
    return ranking_table(named, [reference])


def stability_of(
    model: ClusteredEmbeddings, runs: int = _RUNS, threads: int | None = None
) -> Stability:
    """Search the first level again, in the way that the hierarchy records."""
    if not runs:
        return stability_tables(model.partitions, [])
    logger.info("building the hierarchy with %d other seeds", runs)
    unit = unit_rows(model.embeddings.vectors, model.partitions.token_ids)
    count, threads = model.partitions.ks[0] - 1, thread_count(threads)
    if rough := model.hierarchy.provenance.get("approximate_search"):
        near = approximate_neighbours(unit, count, rough["probes"], threads=threads)[0]
    else:
        near = nearest_neighbours(unit, count, backend=choose_backend("auto"), threads=threads)
    graph = fuzzy_graph(near, threads=threads)
    del unit, near
    return measure_stability(model, graph, runs, threads)


@cache
def _references(names: str, places: str, wordnet: Path | None) -> list[pa.Table]:
    tables = [list_names(names)] if names != "none" else []
    tables += [place_table()] if places != "none" else []
    return tables + ([wordnet_table(wordnet)] if wordnet else [])
