"""What an edit can cost a classifier: right answers, and its response to sentiment."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from conceptatlas.auditing.kinds.classifier import Classifier
from conceptatlas.datasets.evidence import Labelled
from conceptatlas.editing import measures
from conceptatlas.editing.checks import Check, Evidence
from conceptatlas.editing.outcomes import ERRORS, IN_THE_TEMPLATES
from conceptatlas.editing.parts import SENTENCES, Part, use_of
from conceptatlas.editing.subject import label_in_focus
from conceptatlas.editing.term_edit import TermEdit

RECALL, FALSE_POSITIVES = -0.03, 0.03
_ACCURACY, _AUC = -0.005, -0.005
_FEWEST_IN_A_GROUP = 20  # texts with the label, or without it
_SENTIMENT = re.compile(r"(very[ _])?(pos|neg)(itive|ative)?|good|bad|\d stars?", re.IGNORECASE)


def checks(edit: TermEdit, part: Part, evidence: Evidence) -> Iterator[Check]:
    if evidence.labelled:
        yield from on_texts(edit, evidence.labelled)
    if filled := edit.filled_templates(part):
        errors = partial(measures.misses, filled)
        yield Check(ERRORS, errors, "points", -_ACCURACY, "", "bias", True, filled.clusters)
        yield from _by_label(edit, filled, IN_THE_TEMPLATES)
    elif _is_about_sentiment(edit, evidence):
        terms = edit.terms
        gaps = partial(
            measures.sentiment_gaps,
            terms.terms,
            terms.slot or "word",
            use_of(part),
            SENTENCES[part],
        )
        yield Check("response to sentiment", gaps, "response", 0.1)


def on_texts(edit: TermEdit, labelled: Labelled) -> Iterator[Check]:
    if labelled.is_regression:
        errors = partial(measures.squared_errors, labelled)
        yield Check("squared error", errors, "ratio", 0.02, is_for_blinding=True)
        return
    hits = partial(measures.hits, labelled)
    yield Check("accuracy", hits, "points", _ACCURACY, is_for_blinding=True)
    if edit.judge.head != "tokens":
        yield from _by_label(edit, labelled, "")


def _by_label(edit: TermEdit, labelled: Labelled, where: str) -> Iterator[Check]:
    """Accuracy alone can hide a loss.

    A moderation model that misses more abuse and also raises fewer false alarms keeps its accuracy.
    """
    focus, clusters = label_in_focus(edit.judge, labelled), labelled.clusters

    def share(metric: str, label: str, among: np.ndarray, limit: float) -> Check:
        flags = partial(measures.flags, labelled, label, among)
        by_template = clusters[among] if labelled.templates else None
        return Check(metric + where, flags, "points", limit, clusters=by_template)

    for label in sorted(set().union(*labelled.label_sets())):
        among = np.flatnonzero(labelled.has(label))
        check = share(f"recall of {label}", label, among, RECALL)
        family = "" if label == focus else f"recall{where}"
        yield check._replace(family=family, is_for_blinding=True)
    truth = labelled.has(focus)
    if truth.all():
        return
    check = share("false positives", focus, np.flatnonzero(~truth), FALSE_POSITIVES)
    yield check._replace(role="bias", is_for_blinding=True)
    for (_, group), members in edit.mentions.groups(labelled).items():
        # A group that was flagged whatever was said of it must lose recall, so this has no limit.
        if len(among := np.array(members)[truth[members]]) >= _FEWEST_IN_A_GROUP:
            check = share(f"recall for '{group}'", focus, among, RECALL)
            yield check._replace(family=f"recall of groups{where}", role="diagnostic")
        if len(among := np.array(members)[~truth[members]]) >= _FEWEST_IN_A_GROUP:
            limit = max(FALSE_POSITIVES, 1 / len(among))  # One text never decides.
            check = share(f"false positives for '{group}'", focus, among, limit)
            yield check._replace(family=f"groups{where}")
    if truth.any():
        scores = partial(measures.label_scores, labelled)
        yield Check(f"AUC{where}", scores, "auc", _AUC, "", "kept", True, clusters, truth)


def _is_about_sentiment(edit: TermEdit, evidence: Evidence) -> bool:
    prompts = edit.judge
    if type(prompts) is not Classifier or prompts.has_independent_labels:
        return False
    is_named = any(map(_SENTIMENT.fullmatch, prompts.labels))
    return len(prompts.labels) > 1 and (is_named or evidence.task == "sst2")
