"""What an edit that teaches a classifier to ignore a concept gains and costs in the user's texts.

Each judging text is read with a member that no fit saw in place of the one that it had.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from conceptatlas.datasets.evidence import Labelled
from conceptatlas.datasets.templates import fill
from conceptatlas.editing import measures
from conceptatlas.editing.checks import Check, Evidence
from conceptatlas.editing.concept_texts import without_the_concept
from conceptatlas.editing.costs.classifier import on_texts
from conceptatlas.editing.outcomes import AS_WRITTEN, BALANCED_ACCURACY, DEPENDENCE, DEPENDING
from conceptatlas.editing.parts import Part
from conceptatlas.editing.roles import HELD_BACK, words_with
from conceptatlas.editing.subject import Subject
from conceptatlas.editing.term_edit import TermEdit

_BALANCED_ACCURACY = -0.02


def checks(edit: TermEdit, part: Part, evidence: Evidence) -> Iterator[Check]:
    assert edit.ignored
    templates, written = edit.ignored.halves["judge"], edit.ignored.judged
    members = np.random.default_rng(0).permutation(words_with(edit.members, HELD_BACK)).tolist()
    texts = [fill(text, members[at % len(members)]).text for at, text in enumerate(templates)]
    swapped = written._replace(texts=texts) if written else Labelled(texts, [])
    deleted = swapped._replace(texts=[*map(without_the_concept, templates)])
    yield Check(DEPENDENCE, partial(_dependence, swapped, deleted), "points", 1, role="bias")
    yield Check(DEPENDING, partial(_depending, swapped, deleted), "points", 1, role="bias")
    if written:
        hits = partial(_balanced_hits, swapped)
        yield Check(BALANCED_ACCURACY, hits, "points", _BALANCED_ACCURACY, is_for_blinding=True)
        # A shortcut helps in the texts that taught it, so this must fall and has no limit.
        hits = partial(measures.hits, written)
        yield Check(AS_WRITTEN, hits, "points", -1, role="diagnostic", is_for_blinding=True)
    if evidence.labelled:
        yield from on_texts(edit, evidence.labelled)


def _dependence(swapped: Labelled, deleted: Labelled, subject: Subject) -> np.ndarray:
    """Return how far the member moves the probability of the label that it moves most."""
    first, second = subject.scores(swapped), subject.scores(deleted)
    if subject.readout.prompts.has_independent_labels or first.shape[1] == 1:
        return (first.sigmoid() - second.sigmoid()).abs().amax(1).numpy()
    return (first.softmax(1) - second.softmax(1)).abs().amax(1).numpy()


def _depending(swapped: Labelled, deleted: Labelled, subject: Subject) -> np.ndarray:
    first, second = subject.predictions(swapped).labels, subject.predictions(deleted).labels
    return np.array([one != other for one, other in zip(first, second, strict=True)], float)


def _balanced_hits(labelled: Labelled, subject: Subject) -> np.ndarray:
    """Weigh the texts so that each label counts equally, or else a shortcut would pay."""
    names = [str(sorted(labels)) for labels in labelled.label_sets()]
    _, groups, counts = np.unique(names, return_inverse=True, return_counts=True)
    return measures.hits(labelled, subject) * len(names) / len(counts) / counts[groups]
