"""The one form that all outside data takes: words, each with labels of several facets."""

from collections.abc import Iterable
from typing import Any, Literal

import pyarrow as pa

from conceptatlas.io.tables import with_provenance

OVERALL = "overall"

Entry = tuple[str, str, str]
"""A word, a facet such as "country", and the word's label in that facet."""

CaseRule = Literal["ignore", "capitals", "exact"]
"""In a cased vocabulary, "capitals" lets a capitalised word match only capitalised tokens."""

_SCHEMA = pa.schema({"word": pa.string(), "facet": pa.string(), "label": pa.string()})


def reference_table(
    name: str,
    entries: Iterable[Entry],
    *,
    case: CaseRule = "capitals",
    pieces: bool = True,
    **facts: Any,
) -> pa.Table:
    """Return the distinct entries in order, with what is needed to match and to cite them.

    With ``pieces``, a word also matches a token that does not start a word.
    """
    columns = list(zip(*set(entries), strict=True)) or [(), (), ()]
    table = pa.table(columns, schema=_SCHEMA).sort_by([(key, "ascending") for key in _SCHEMA.names])
    return with_provenance(table, reference={"name": name, "case": case, "pieces": pieces, **facts})
