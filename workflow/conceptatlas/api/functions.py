"""The Python interface: load embeddings, find their hierarchy, and align two models."""

import os
from collections.abc import Sequence

import numpy as np

from conceptatlas.alignment.overlap import Alignment, align_pair
from conceptatlas.alignment.settings import AlignmentSettings
from conceptatlas.communities.fuzzy import fuzzy_graph
from conceptatlas.communities.runs import find_levels
from conceptatlas.communities.settings import AlgorithmName, HierarchySettings
from conceptatlas.communities.tree import Hierarchy, tabulate
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.core.parallel import thread_count
from conceptatlas.embeddings.hub import default_store, download
from conceptatlas.embeddings.load import Contents, read_download, read_local
from conceptatlas.embeddings.numpy_files import as_matrix
from conceptatlas.embeddings.settings import EmbeddingSettings, SourceSettings, TokenStyle
from conceptatlas.embeddings.sources import checked_kind, default_name, local_path
from conceptatlas.embeddings.table import Embeddings
from conceptatlas.embeddings.token_lists import read_token_list, tokens_for_rows
from conceptatlas.search.approximate import approximate_neighbours
from conceptatlas.search.backends import choose_backend
from conceptatlas.search.exact import Backend, nearest_neighbours
from conceptatlas.search.ranking import unit_rows
from conceptatlas.search.settings import BackendName, FirstSearchSettings, SearchSettings

Source = str | os.PathLike[str] | np.ndarray

_HIERARCHY = HierarchySettings()
_ALIGNMENT = AlignmentSettings()
_SEARCH = FirstSearchSettings()
_MATRIX = "matrix"


def load_embeddings(
    source: Source,
    *,
    tokens: str | os.PathLike[str] | Sequence[str | None] | None = None,
    revision: str | None = None,
    tensor: str | None = None,
    token_style: TokenStyle | None = None,
    restrict_to: Embeddings | Source | None = None,
    keep_special: bool = False,
) -> Embeddings:
    """Read a model's input embeddings and its tokens.

    Args:
        source: A Hugging Face id, a model folder, a vector file, a NumPy file or a matrix.
        tokens: The path of a token list or tokenizer. For a matrix, also a list with a token per
            row; without it, a row's number is its token.
        revision: A branch, tag or commit on the hub. The commit is pinned at the first download.
        tensor: The table's name, where it cannot be told from the other tensors.
        token_style: How the tokens mark word starts, if that is recognised wrongly.
        restrict_to: Another model. Only the tokens that it has are kept.
        keep_special: Keep special tokens such as ``[CLS]``.

    Raises:
        ConceptAtlasError: The source cannot be read, or an argument does not fit it.
    """
    keep_special = EmbeddingSettings.parse({"keep_special": keep_special}).keep_special
    source_path = os.fspath(source) if isinstance(source, str | os.PathLike) else None
    token_path, token_list = None, None
    if isinstance(tokens, str | os.PathLike):
        token_path = os.fspath(tokens)
    elif tokens is not None:
        token_list = list(tokens)
    settings = SourceSettings.parse(
        {
            "source": _MATRIX if source_path is None else source_path,
            "revision": revision,
            "tensor": tensor,
            "tokens": token_path,
            "token_style": token_style,
        }
    )
    if source_path is None:
        contents = _matrix_contents(source, settings, token_list)
    elif token_list is not None:
        raise ConceptAtlasError(
            "A list of tokens goes with a matrix in memory. Pass numpy.load(path) as the source, "
            "or the path of a token file as tokens."
        )
    elif checked_kind(settings) == "hub":
        fetched = download(settings.source, default_store(), revision=revision, tensor=tensor)
        contents = read_download(settings, default_store(), fetched)
    else:
        contents = read_local(settings)
    other = None if restrict_to is None else _loaded(restrict_to).tokens
    return contents.embeddings(keep_special=keep_special, restrict_to=other)


def find_hierarchy(
    embeddings: Embeddings | Source,
    *,
    k: int | Sequence[int] = _HIERARCHY.k,
    algorithm: AlgorithmName = _HIERARCHY.algorithm,
    seed: int = _HIERARCHY.seed,
    resolution: float = _HIERARCHY.resolution,
    max_levels: int | None = _HIERARCHY.max_levels,
    consensus_runs: int | None = _HIERARCHY.consensus_runs,
    approximate: bool = _SEARCH.approximate,
    probes: int = _SEARCH.probes,
    backend: BackendName = "auto",
    threads: int | None = None,
) -> Hierarchy:
    """Split the vocabulary into nested communities (*Aligned at the Start*, algorithm 1).

    At each k, every community is split on its own: exact cosine neighbours, UMAP's fuzzy weights,
    then community detection. The result does not depend on ``backend`` or ``threads``.

    Args:
        embeddings: Loaded embeddings, or anything that `load_embeddings` reads.
        k: The neighbourhood size at each level, falling. It counts the token itself.
        algorithm: The community algorithm; all but "louvain" need the ``algorithms`` extra.
        seed: Decides the order in which nodes are visited.
        resolution: Above 1 gives smaller communities, below 1 larger ones.
        max_levels: Stop Louvain after this many aggregations. None runs it to convergence.
        consensus_runs: Build this many hierarchies, and return the one on which they agree.
        approximate: Search the first level with a FAISS index on the CPU, for millions of rows.
            Its recall is in the result's provenance.
        probes: How many of that index's cells each row is compared with.
        backend: What searches the first level exactly.
        threads: None uses every core.
    """
    settings = HierarchySettings.parse(
        {
            "k": k,
            "algorithm": algorithm,
            "seed": seed,
            "resolution": resolution,
            "max_levels": max_levels,
            "consensus_runs": consensus_runs,
        }
    )
    search = FirstSearchSettings.parse({"approximate": approximate, "probes": probes})
    threads, propose = thread_count(threads), _backend(backend)
    model = _loaded(embeddings)
    unit = unit_rows(model.vectors, model.kept_ids)
    count, approximation = settings.k[0] - 1, None
    if search.approximate:
        neighbours, approximation = approximate_neighbours(
            unit, count, search.probes, threads=threads
        )
    else:
        neighbours = nearest_neighbours(unit, count, backend=propose, threads=threads)
    graph = fuzzy_graph(neighbours, threads=threads)
    del neighbours
    levels = find_levels(unit, graph, settings, threads=threads)
    return tabulate(levels, model.kept_ids, settings, model.provenance, approximation)


def align(
    first: Embeddings | Source,
    second: Embeddings | Source,
    *,
    k: int | Sequence[int] = _ALIGNMENT.k,
    min_shared_tokens: int = _ALIGNMENT.min_shared_tokens,
    measures: str | Sequence[str] = (),
    backend: BackendName = "auto",
    threads: int | None = None,
) -> Alignment:
    """Measure how many neighbours two models share (*Aligned at the Start*, tables 3 and 4).

    Neighbours are searched among the tokens that both models have. Two matrices without tokens are
    matched row by row.

    Args:
        first: Loaded embeddings, or anything that `load_embeddings` reads.
        second: The same for the other model.
        k: The numbers of neighbours to compare. They do not count the token itself.
        min_shared_tokens: With fewer, the scores are null and a note says why.
        measures: Further measures, such as "jaccard". Each gets a column of its name.
        backend: What searches for neighbours.
        threads: None uses every core.
    """
    settings = AlignmentSettings.parse(
        {"k": k, "min_shared_tokens": min_shared_tokens, "measures": measures}
    )
    threads, propose = thread_count(threads), _backend(backend)
    models = _loaded(first), _loaded(second)
    numbered = [model.provenance.get("numbered_rows", False) for model in models]
    if any(numbered) and not (all(numbered) and len(models[0].vectors) == len(models[1].vectors)):
        raise ConceptAtlasError(
            "A matrix without tokens can be aligned only with another of as many rows. "
            "Name its rows with load_embeddings(matrix, tokens=...)."
        )
    names = [default_name(model.provenance.get("source", _MATRIX)) for model in models]
    if names[0] == names[1]:
        names = [f"{names[0]} (a)", f"{names[1]} (b)"]
    return align_pair(*models, (names[0], names[1]), settings, backend=propose, threads=threads)


def _loaded(model: Embeddings | Source) -> Embeddings:
    return model if isinstance(model, Embeddings) else load_embeddings(model)


def _backend(name: BackendName) -> Backend:
    return choose_backend(SearchSettings.parse({"backend": name}).backend)


def _matrix_contents(
    source: object, settings: SourceSettings, spellings: list[str | None] | None
) -> Contents:
    if settings.revision or settings.tensor:
        raise ConceptAtlasError("A matrix takes no revision and no tensor. Leave them out.")
    try:
        values = np.asarray(source)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ConceptAtlasError(
            f"The source is neither a path nor a matrix ({error}). Pass a NumPy array."
        ) from error
    vectors, facts = as_matrix(values, "The matrix"), settings.plain()
    if settings.tokens:
        path = local_path(settings.tokens)
        return Contents(vectors, read_token_list(path, len(vectors), settings.token_style), facts)
    if spellings is None:
        spellings, facts["numbered_rows"] = [str(row) for row in range(len(vectors))], True
    vocabulary = tokens_for_rows(spellings, len(vectors), settings.token_style, "The token list")
    return Contents(vectors, vocabulary, facts)
