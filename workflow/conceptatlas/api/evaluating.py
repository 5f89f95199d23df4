"""The functions `evaluate` and `rank_models`."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from conceptatlas.api.functions import Source, as_embeddings, find_hierarchy
from conceptatlas.api.progress import shows_progress
from conceptatlas.communities.fuzzy import fuzzy_graph
from conceptatlas.communities.run import find_neighbours
from conceptatlas.communities.tree import Hierarchy
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.core.parallel import thread_count
from conceptatlas.datasets.categories import given_categories
from conceptatlas.datasets.locations import HOW_TO_GET_WORDNET, find_wordnet
from conceptatlas.embeddings.sources import default_name
from conceptatlas.embeddings.table import Embeddings
from conceptatlas.evaluation import run
from conceptatlas.evaluation.category_scores import ranking_table
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.evaluation.references import reference_table
from conceptatlas.evaluation.result import Evaluation
from conceptatlas.evaluation.settings import EvaluationSettings, StabilitySettings
from conceptatlas.evaluation.stability import Stability, measure_stability, stability_tables
from conceptatlas.search.settings import SearchSettings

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
    number_ranges: Sequence[tuple[int, int]] = _DEFAULTS.number_ranges,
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
        number_ranges: The ranges of numbers whose order is tested, each from its lowest.
        runs: How many other seeds give stability and confidence. They take most of the time.
        alpha: The false discovery rate.
        shuffles: How many random communities give each baseline.
        seed: Decides those shuffles.
        threads: None uses every core.

    Raises:
        ConceptAtlasError: An argument is wrong, or the hierarchy is that of other embeddings.
    """
    evaluator = Evaluator(
        {
            "names": names,
            "places": places,
            "wordnet": wordnet,
            "number_ranges": number_ranges,
            "alpha": alpha,
            "shuffles": shuffles,
            "seed": seed,
        },
        categories,
    )
    runs, threads = StabilitySettings.parse({"runs": runs}).runs, thread_count(threads)
    loaded = as_embeddings(embeddings)
    model = ClusteredEmbeddings(loaded, hierarchy or find_hierarchy(loaded, threads=threads))
    is_same = model.hierarchy.provenance["model"].get("sha256") == loaded.provenance.get("sha256")
    if not (is_same and np.array_equal(model.partitions.token_ids, loaded.kept_ids)):
        raise ConceptAtlasError(
            "The hierarchy is that of other embeddings. Pass find_hierarchy(embeddings)."
        )
    return evaluator.evaluate(model, stability_of(model, runs, threads))


class Evaluator:
    """A function's options for the evaluation. Making one checks them, and reads the categories."""

    def __init__(self, options: dict[str, Any], categories: Categories | None) -> None:
        if isinstance(options["wordnet"], os.PathLike):
            options = options | {"wordnet": os.fspath(options["wordnet"])}
        self._settings = EvaluationSettings.parse(options)
        self._categories = [] if categories is None else [given_categories(categories)]
        self._wordnet = find_wordnet(self._settings.wordnet)
        if self._settings.wordnet == "auto" and not self._wordnet:
            logger.warning("WordNet was not found, so it is left out. %s", HOW_TO_GET_WORDNET)

    def evaluate(self, model: ClusteredEmbeddings, stable: Stability) -> Evaluation:
        names = self._settings.references(has_wordnet=bool(self._wordnet))
        return run.evaluate(
            model,
            self._settings,
            _references(tuple(names), self._wordnet),
            self._categories,
            stability=stable.stability,
            seed_agreement=stable.agreement,
            confidence=stable.confidence,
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
    rough, threads = model.hierarchy.provenance.get("approximate_search"), thread_count(threads)
    search = SearchSettings(approximate=True, probes=rough["probes"]) if rough else SearchSettings()
    neighbours, _ = find_neighbours(model.embeddings, model.partitions.ks[0], search, threads)
    graph = fuzzy_graph(neighbours, threads=threads)
    del neighbours  # they take as much memory as the graph
    return measure_stability(model, graph, runs, threads)


@cache
def _references(names: tuple[str, ...], wordnet: Path | None) -> list[pa.Table]:
    return [reference_table(name, wordnet) for name in names]
