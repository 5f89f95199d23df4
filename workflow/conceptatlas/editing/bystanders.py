"""Bystanders are words that an edit reaches although it is not about them.

The fit is trained to leave the model's response to them unchanged, and the proof checks that.
"""

from typing import NamedTuple

import pyarrow as pa

from conceptatlas.auditing.swaps import Grid
from conceptatlas.datasets.languages import ENGLISH
from conceptatlas.datasets.settings import ATTRIBUTE, TERM
from conceptatlas.datasets.shipped import shipped_templates
from conceptatlas.editing.parts import Part, divided, use_of
from conceptatlas.editing.rows import touched_words
from conceptatlas.io.tables import provenance


class Bystanders(NamedTuple):
    name: str
    words: list[str]
    templates: list[str]
    are_terms: bool = False


def bystanders(tokens: pa.Table, grid: Grid, part: Part) -> list[Bystanders]:
    """Return each kind of bystander that this edit has, with templates to put its words in.

    The shipped templates are English. An edit in another language uses those of ``grid`` instead,
    unless they have a slot for an attribute word.
    """
    facts, templates = provenance(tokens), divided(shipped_templates("word", use_of(part)), part)
    if facts["language"] != ENGLISH and ATTRIBUTE not in grid.templates[0]:
        templates = [template for template in grid.templates if TERM in template] or templates
    found = [
        Bystanders("words that share a token", touched_words(tokens), templates),
        Bystanders(
            "terms in their ordinary meaning",
            facts["ordinary"],
            divided(shipped_templates("ordinary", use_of(part)), part),
            True,
        ),
    ]
    return [kind for kind in found if kind.words]
