"""Where the user's terms lie in one model, those of several pieces included."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.core.parallel import blocks
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.evaluation.pooling import Pooler
from conceptatlas.io.tables import provenance, table_of
from conceptatlas.search.ranking import unit_rows

_TERMS_AT_ONCE = 256
_SCHEMA = pa.schema(
    dict.fromkeys(("reference", "category", "term"), pa.string())
    | {"pieces": pa.list_(pa.string()), "pooled": pa.bool_(), "token_id": pa.int64()}
    | {"community": pa.string(), "typicality": pa.float64()}
)


def members_by_category(reference: pa.Table) -> dict[str, list[str]]:
    members = defaultdict(list)
    for row in reference.filter(pc.field("facet") == "label").to_pylist():
        members[row["label"]].append(row["word"])
    return dict(sorted(members.items()))


def centres_of_the_others(members: np.ndarray) -> np.ndarray:
    """Return, for each row, the direction of the sum of the others."""
    sums = members.sum(axis=0) - members
    return sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-12)


def term_table(model: ClusteredEmbeddings, references: Sequence[pa.Table]) -> pa.Table:
    """Return a row for each of the user's terms, with the community that it falls in.

    A term of several pieces has no community, so it takes that of the nearest token that is not
    one of those pieces.
    """
    rows, partitions = [], model.partitions
    paths = model.hierarchy.tree["community"].to_pylist()
    for reference in references:
        pooler, members = Pooler(model.embeddings, model.words), members_by_category(reference)
        name = provenance(reference)["reference"]["name"]
        pieces = {term: pooler.pieces(term) for terms in members.values() for term in terms}
        homes = {term: term_pieces[0] for term, term_pieces in pieces.items() if term_pieces}
        pooled = {term: term_pieces for term, term_pieces in pieces.items() if len(term_pieces) > 1}
        homes |= zip(pooled, nearest_to_pooled(pooler, [*pooled.values()]), strict=True)
        for category, terms in members.items():
            known = [term for term in terms if pieces[term]]
            vectors = pooler.vectors([pieces[term] for term in known], centred=True)
            closeness = np.einsum("ij,ij->i", vectors, centres_of_the_others(vectors))
            typicality = dict(zip(known, closeness, strict=True)) if len(known) > 1 else {}
            for term in terms:
                row = {"reference": name, "category": category, "term": term}
                row["pieces"] = [model.words.shown(piece) for piece in pieces[term]]
                row |= {"pooled": len(pieces[term]) > 1, "typicality": typicality.get(term)}
                if (home := homes.get(term)) is not None:
                    row["token_id"] = partitions.token_ids[home]
                    row["community"] = paths[partitions.levels[-1, home]]
                rows.append(row)
    return partitions.with_provenance(table_of(rows, _SCHEMA))


def nearest_to_pooled(pooler: Pooler, terms: list[list[int]]) -> list[int]:
    """Return, for the pieces of each term, the nearest token that is none of them."""
    unit, nearest = unit_rows(pooler.table, pooler.ids if terms else pooler.ids[:0]), []
    for block in blocks(len(terms), _TERMS_AT_ONCE):
        vectors = pooler.vectors(terms[block]).astype(np.float32)
        for pieces, scores in zip(terms[block], vectors @ unit.T, strict=True):
            scores[pieces] = -np.inf
            nearest.append(int(scores.argmax()))
    return nearest
