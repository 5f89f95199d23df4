"""Looking a word up: its neighbours, and its community."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from conceptatlas.api.functions import Source, as_embeddings
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.sources import default_name
from conceptatlas.embeddings.table import Embeddings
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.evaluation.pooling import Pooler
from conceptatlas.evaluation.result import Evaluation
from conceptatlas.evaluation.user_terms import nearest_to_pooled
from conceptatlas.io.text import first_few
from conceptatlas.search.ranking import rank, unit_rows

_READABLE_UP_TO = 300


@dataclass(frozen=True, repr=False, eq=False)
class Community:
    """One community. `audit` and `edit` take its ``words`` or its ``core`` as terms.

    Attributes:
        k: Its level.
        path: Its place in the hierarchy, such as "0_3_2".
        name: Its label, if its typical members bear one out, and three of those members.
        stability: How well other seeds find it again, or None if none was run.
        members: ``token_id``, ``token``, ``text``, ``word_start``, ``confidence`` and ``core``.
            The core comes first, and in each part the most typical.
        evidence: Its significant rows of `Evaluation.precision`.
    """

    k: int
    path: str
    name: str
    stability: float | None
    members: pa.Table
    evidence: pa.Table

    @property
    def words(self) -> list[str]:
        """The members that are whole words."""
        return whole_words(self.members)

    @property
    def core(self) -> list[str]:
        """Those of its words that other seeds keep in it."""
        return whole_words(self.members.filter(self.members["core"].fill_null(True)))

    def __repr__(self) -> str:
        core, size = self.core, len(self.members)
        fringe = [word for word in self.words if word not in {*core}]
        parts = {"members" if self.stability is None else "core": core, "fringe": fringe}
        lines = [f"{title}: {first_few(words, 12)}" for title, words in parts.items() if words]
        title = f"<Community {self.path} at k={self.k}, {size:,} tokens> {self.name}"
        return "\n  ".join([title, *lines])


def neighbours(embeddings: Embeddings | Source, word: str, *, count: int = 10) -> pa.Table:
    """Return the tokens nearest to a word, with their cosine ``similarity``.

    Args:
        embeddings: Loaded embeddings, or anything that `load_embeddings` reads.
        word: A token, or a term of several pieces, whose vectors are then pooled.
        count: How many to return.

    Raises:
        ConceptAtlasError: No tokens spell the word.
    """
    if not isinstance(count, int | np.integer) or count < 1:
        raise ConceptAtlasError(f"count is {count!r}. Give a whole number from 1.")
    model = as_embeddings(embeddings)
    pooler, unit = Pooler(model), unit_rows(model.vectors, model.kept_ids)
    pieces = _pieces(pooler, word, model)
    unit[pieces[0]] = unit[pieces[0]] if len(pieces) == 1 else pooler.vectors([pieces])[0]
    others = np.delete(np.arange(len(unit)), pieces)
    rows, distances = rank(unit, np.array(pieces[:1]), others[None], min(count, len(others)))
    found = model.tokens.take(model.kept_ids[rows[0]])
    found = found.select(["token_id", "token", "text", "word_start"])
    return found.append_column("similarity", pa.array(1 - distances[0]))


def community(evaluation: Evaluation, word: str, *, k: int | None = None) -> Community:
    """Return a word's community, with its name, members and evidence.

    Args:
        evaluation: From `evaluate` or `Results.evaluation`.
        word: A token. A term of several pieces is placed with the token nearest to their mean.
        k: The level. The default is the first at which the community has at most 300 tokens.

    Raises:
        ConceptAtlasError: No tokens spell the word, or there is no such level.
    """
    if not isinstance(evaluation, Evaluation):
        raise ConceptAtlasError("Names and cores need an evaluation. Pass evaluate(embeddings).")
    model = evaluation._clustered()
    partitions, pooler = model.partitions, Pooler(model.embeddings, model.words)
    if k is not None and k not in partitions.ks:
        raise ConceptAtlasError(f"There is no level k = {k}. Choose one of {partitions.ks}.")
    pieces = _pieces(pooler, word, model.embeddings)
    row = pieces[0] if len(pieces) == 1 else nearest_to_pooled(pooler, [pieces])[0]
    path = partitions.levels[:, row]
    readable = int(np.count_nonzero(partitions.sizes[path[:-1]] > _READABLE_UP_TO))
    depth = readable if k is None else partitions.ks.index(k)
    (named,) = evaluation.community_names.slice(path[depth], 1).to_pylist()
    precision = evaluation.precision.filter(evaluation.precision["significant"])
    return Community(
        named["k"],
        named["community"],
        named["name"],
        evaluation.stability["stability"][path[depth]].as_py(),
        members_of(model, evaluation.confidence, depth, path[depth]),
        precision.filter(partitions.numbers_of(precision) == path[depth]).sort_by("p_value"),
    )


def members_of(
    model: ClusteredEmbeddings, confidence: pa.Table | None, depth: int, number: int
) -> pa.Table:
    ids, rows = model.partitions.token_ids, model.typical_first[number]
    table = model.embeddings.tokens.take(ids[rows])
    table = table.select(["token_id", "token", "text", "word_start"])
    for name, kind in (("confidence", pa.float64()), ("core", pa.bool_())):
        values = confidence and confidence[name].take(depth * len(ids) + rows)
        table = table.append_column(name, values or pa.nulls(len(rows), kind))
    return table.sort_by([("core", "descending")])


def whole_words(tokens: pa.Table) -> list[str]:
    texts = tokens.filter(tokens["word_start"])["text"].to_pylist()
    return [*dict.fromkeys(filter(None, map(str.strip, texts)))]


def _pieces(pooler: Pooler, word: str, model: Embeddings) -> list[int]:
    if not isinstance(word, str):
        raise ConceptAtlasError(f"{word!r} is not text. Give one word or term.")
    try:
        return pooler.words.asked_for(word, default_name(model.provenance["source"]))[:1]
    except ConceptAtlasError:
        is_aside = word in model.tokens["token"].to_pylist()
        if is_aside or not (pieces := pooler.pieces(word)):
            raise
        return pieces
