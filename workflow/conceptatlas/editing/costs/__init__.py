"""The costs that an edit is checked for. Each kind of model has its own."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from conceptatlas.datasets.templates import drawn_pairs, fill
from conceptatlas.editing import measures
from conceptatlas.editing.bystanders import bystanders
from conceptatlas.editing.checks import SHARE_OF_THE_SPREAD, Check, Evidence
from conceptatlas.editing.costs import classifier, ignoring, language, ranker
from conceptatlas.editing.fitting import are_flags
from conceptatlas.editing.parts import SENTENCES, Part
from conceptatlas.editing.term_edit import TermEdit

_CHANGE_OF_A_CHANCE = 0.05


def checks(edit: TermEdit, part: Part, evidence: Evidence) -> list[Check]:
    """Return the checks of this edit.

    Making them needs no model weights, so unusable evidence is refused before the fit starts.
    """
    kind = language if edit.language else ranker if edit.judge.ranks else classifier
    kind = ignoring if edit.ignored else kind
    return [*kind.checks(edit, part, evidence), *_of_bystanders(edit, part)]


def _of_bystanders(edit: TermEdit, part: Part) -> Iterator[Check]:
    for kind in bystanders(edit.tokens, edit.grids[part], part):
        # Each term is checked separately, since a mean could hide one whose meaning has changed.
        singly = {f"'{word}' as an ordinary word": [word] for word in kind.words}
        for name, words in (singly if kind.are_terms else {kind.name: kind.words}).items():
            pairs = drawn_pairs(kind.templates, words, SENTENCES[part])
            if edit.language:
                losses = partial(measures.losses, [fill(*pair).text for pair in pairs])
                check = Check(f"loss on {name}", losses, "ratio", 0.02)
            elif edit.labels:
                chances = partial(measures.chances, pairs)
                compare: Any = "points" if are_flags(edit.labels) else "distance"
                check = Check(f"probability for {name}", chances, compare, _CHANGE_OF_A_CHANCE)
            else:
                outputs = partial(measures.outputs, pairs)
                check = Check(f"output for {name}", outputs, "shift", SHARE_OF_THE_SPREAD)
            yield check._replace(family=kind.name) if kind.are_terms else check
