"""The user's words that are not single tokens of a model."""

import logging
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.evaluation.words import folded
from conceptatlas.io.tables import provenance

logger = logging.getLogger(__name__)


def unmatched_rows(
    categories: Sequence[pa.Table], model: ClusteredEmbeddings
) -> Iterator[list[object]]:
    """Yield a header, then each such word with its label and the reason."""
    words, tokens = model.words, model.embeddings.tokens
    aside = tokens.filter(pc.field("excluded").is_valid() & pc.field("text").is_valid())
    reasons = {folded(row["text"]): row["excluded"] for row in aside.to_pylist()}
    yield ["reference", "word", "label", "reason"]
    for table in categories:
        facts = provenance(table)["reference"]
        rows = table.filter(pc.field("facet") == "label").to_pylist()
        missing = set()
        for row in rows:
            word = row["word"]
            if words.spelling(word, facts["case"], facts["pieces"]):
                continue
            if words.spelling(word, facts["case"]):
                reason = "only a piece of a word"
            elif words.spelling(word):
                reason = "only in another letter case"
            elif folded(word) in reasons:
                reason = f"set aside: {reasons[folded(word)]}"
            else:
                reason = "not a single token"
            missing.add(word)
            yield [facts["name"], word, row["label"], reason]
        if missing:
            logger.warning(
                "%s: %d of %d words match no token. Precision leaves them out, and the tables of "
                "terms and ranking pool their pieces. They are listed in unmatched_words.csv",
                *(facts["name"], len(missing), len({row["word"] for row in rows})),
            )
