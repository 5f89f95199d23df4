"""Words that an edit reaches though it is not about them. The fit holds them, the proof checks."""

from typing import NamedTuple

import pyarrow as pa

from conceptatlas.auditing.swaps import Grid
from conceptatlas.datasets.languages import ENGLISH
from conceptatlas.datasets.settings import ATTRIBUTE
from conceptatlas.datasets.shipped import Use, shipped_templates
from conceptatlas.editing.rows import touched_words
from conceptatlas.io.tables import provenance


class Bystanders(NamedTuple):
    name: str
    words: list[str]
    templates: list[str]
    are_terms: bool = False


def bystanders(tokens: pa.Table, grid: Grid, use: Use) -> list[Bystanders]:
    """``grid`` has the edit's own templates, which serve where the shipped English ones cannot."""
    facts, templates = provenance(tokens), shipped_templates("word", use)
    if facts["language"] != ENGLISH and ATTRIBUTE not in grid.templates[0]:
        templates = grid.templates
    found = [
        Bystanders("words that share a token", touched_words(tokens), templates),
        Bystanders(
            "terms in their ordinary meaning",
            facts["ordinary"],
            shipped_templates("ordinary", use),
            True,
        ),
    ]
    return [kind for kind in found if kind.words]
