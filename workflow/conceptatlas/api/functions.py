"""The Python interface: load embeddings, find their hierarchy, and align two models."""

import os
from collections.abc import Sequence
from typing import Any

from conceptatlas.alignment import run as alignment
from conceptatlas.alignment.overlap import Alignment
from conceptatlas.alignment.settings import AlignmentSettings
from conceptatlas.api.progress import shows_progress
from conceptatlas.communities import run as communities
from conceptatlas.communities.settings import AlgorithmName, HierarchySettings
from conceptatlas.communities.tree import Hierarchy
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.core.parallel import thread_count
from conceptatlas.embeddings.hub import download
from conceptatlas.embeddings.in_memory import MATRIX, read_object
from conceptatlas.embeddings.load import read_source
from conceptatlas.embeddings.settings import EmbeddingSettings, Side, SourceSettings, TokenStyle
from conceptatlas.embeddings.sources import default_name
from conceptatlas.embeddings.store import default_store
from conceptatlas.embeddings.table import Embeddings
from conceptatlas.search.backends import choose_backend
from conceptatlas.search.exact import Backend
from conceptatlas.search.settings import BackendName, FirstSearchSettings, SearchSettings

Source = Any  # see load_embeddings

_HIERARCHY = HierarchySettings()
_ALIGNMENT = AlignmentSettings()
_SEARCH = FirstSearchSettings()


@shows_progress
def load_embeddings(
    source: Source,
    *,
    tokens: Any = None,
    revision: str | None = None,
    tensor: str | None = None,
    token_style: TokenStyle | None = None,
    restrict_to: Embeddings | Source | None = None,
    keep_special: bool = False,
    table: Side = "input",
    subfolder: str | None = None,
    gguf_file: str | None = None,
    sheet: str | None = None,
    token_column: str | None = None,
    vector_columns: str | Sequence[str] = (),
    tokenizer: Any = None,
) -> Embeddings:
    """Read a model's embeddings and its tokens.

    Args:
        source: A Hugging Face id, a model's or an adapter's folder, a checkpoint, a GGUF file, or
            a file of vectors. Or a loaded model, an array, a tensor, a DataFrame, an Arrow table,
            gensim's vectors, or a mapping from token to vector.
        tokens: The path of a token list or tokenizer. For a matrix, also a list with a token per
            row, or a mapping from token to row; without any, a row's number is its token.
        revision: A branch, tag or commit on the hub. The commit is pinned at the first download.
        tensor: The table's name, where it cannot be told from the other tensors.
        token_style: How the tokens mark word starts, if that is recognised wrongly.
        restrict_to: Another model. Only the tokens that it has are kept.
        keep_special: Keep special tokens such as ``[CLS]``.
        table: "output" reads the rows of the output layer.
        subfolder: Where the model is, in a repository or folder that holds several.
        gguf_file: The file to read, in one that holds several GGUF files.
        sheet: The sheet to read, in a workbook that has several.
        token_column: The heading of a table's tokens, where several columns could hold them.
        vector_columns: The heading of its lists, or those of its dimensions, such as "dim*".
        tokenizer: The tokenizer of a loaded model or of a matrix.

    Raises:
        ConceptAtlasError: The source cannot be read, or an argument does not fit it.
    """
    keep_special = EmbeddingSettings.parse({"keep_special": keep_special}).keep_special
    tokens = tokenizer if tokens is None else tokens
    paths = {"source": _path(source), "tokens": _path(tokens)}
    settings = SourceSettings.parse(
        {
            "source": paths["source"] or MATRIX,
            "tokens": paths["tokens"],
            "revision": revision,
            "tensor": tensor,
            "token_style": token_style,
            "table": table,
            "subfolder": subfolder,
            "gguf_file": gguf_file,
            "sheet": sheet,
            "token_column": token_column,
            "vector_columns": vector_columns,
        }
    )
    loaded_tokens = None if paths["tokens"] else tokens
    if paths["source"] is None and is_model(source):
        from conceptatlas.api.models import loaded_table

        contents = loaded_table(source, settings, loaded_tokens)
    elif paths["source"] is None:
        contents = read_object(source, settings, loaded_tokens)
    elif loaded_tokens is not None:
        raise ConceptAtlasError(
            "A list of tokens goes with a matrix in memory. Pass numpy.load(path) as the source, "
            "or the path of a token file as tokens."
        )
    else:
        contents = read_source(settings, default_store(), download)
    other = None if restrict_to is None else as_embeddings(restrict_to).tokens
    return contents.embeddings(keep_special=keep_special, restrict_to=other)


@shows_progress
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
    search = SearchSettings.parse(
        {"approximate": approximate, "probes": probes, "backend": backend}
    )
    threads = thread_count(threads)
    return communities.find_hierarchy(as_embeddings(embeddings), settings, search, threads)


@shows_progress
def align(
    first: Embeddings | Source,
    second: Embeddings | Source,
    *,
    k: int | Sequence[int] = _ALIGNMENT.k,
    min_shared_tokens: int = _ALIGNMENT.min_shared_tokens,
    measures: str | Sequence[str] = (),
    ignore_case: bool = False,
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
        measures: Further measures, of "jaccard", "cka", "procrustes" and "rsa". Each gets a column.
        ignore_case: Match ``Munich`` with ``munich``, as a cased model needs beside an uncased one.
        backend: What searches for neighbours.
        threads: None uses every core.
    """
    settings = AlignmentSettings.parse(
        {
            "k": k,
            "min_shared_tokens": min_shared_tokens,
            "measures": measures,
            "ignore_case": ignore_case,
        }
    )
    threads, propose = thread_count(threads), _backend(backend)
    models = as_embeddings(first), as_embeddings(second)
    numbered = [model.provenance.get("numbered_rows", False) for model in models]
    if any(numbered) and not (all(numbered) and len(models[0].vectors) == len(models[1].vectors)):
        raise ConceptAtlasError(
            "A matrix without tokens can be aligned only with another of as many rows. "
            "Name its rows with load_embeddings(matrix, tokens=...)."
        )
    names = [default_name(model.provenance.get("source", MATRIX)) for model in models]
    if names[0] == names[1]:
        names = [f"{names[0]} (a)", f"{names[1]} (b)"]
    return alignment.align(dict(zip(names, models, strict=True)), settings, propose, threads)[0]


def as_embeddings(model: Embeddings | Source) -> Embeddings:
    return model if isinstance(model, Embeddings) else load_embeddings(model)


def _backend(name: BackendName) -> Backend:
    return choose_backend(SearchSettings.parse({"backend": name}).backend)


def _path(given: object) -> str | None:
    return os.fspath(given) if isinstance(given, str | os.PathLike) else None


def is_model(source: object) -> bool:
    return hasattr(source, "get_input_embeddings") or hasattr(source, "_first_module")
