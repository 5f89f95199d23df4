"""Templates with labels, which a classifier's edit is fitted to in place of being equalised."""

import logging
from pathlib import Path
from typing import NamedTuple

from conceptatlas.auditing.kinds.classifier import Classifier
from conceptatlas.auditing.labelled import has_labels, read_labelled
from conceptatlas.auditing.prompts import Prompts
from conceptatlas.auditing.settings import SwapSettings
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.benchmarks import spread_over
from conceptatlas.datasets.evidence import Labelled
from conceptatlas.datasets.shipped import MODERATION, Use, shipped_rows
from conceptatlas.datasets.templates import as_templates, half
from conceptatlas.datasets.terms import TermSet
from conceptatlas.editing.fitting import Labels

logger = logging.getLogger(__name__)


class LabelledTemplates(NamedTuple):
    labels: Labels
    halves: dict[Use, list[str]]
    texts: Labelled | None = None  # the user's, if the templates were made from them


def labelled_templates(
    settings: SwapSettings, terms: TermSet, prompts: Prompts
) -> LabelledTemplates | None:
    """Return None unless this is a classifier of single texts, and its sentences have labels."""
    given = settings.texts or settings.templates
    if given == MODERATION:
        return _shipped(prompts)
    if type(prompts) is not Classifier or not isinstance(given, str):
        return None
    path = Path(given).expanduser()
    if not has_labels(path, prompts):
        return None
    examples = read_labelled(path, None, prompts)
    if examples.is_regression:
        logger.warning("The labels of %s are numbers, so the terms are equalised.", path.name)
        return None
    templates = dict(zip(examples.texts, examples.texts, strict=True))
    if settings.texts:
        templates = as_templates(examples.texts, terms.terms)
    label_sets: dict[str, set[frozenset[str]]] = {}
    for text, given_labels in zip(examples.texts, examples.label_sets(), strict=True):
        if text in templates:
            label_sets.setdefault(templates[text], set()).add(frozenset(given_labels))
    by_labels: dict[frozenset[str], list[str]] = {}
    for template, (label_set, *others) in label_sets.items():
        if not others:
            by_labels.setdefault(label_set, []).append(template)
    if torn := len(label_sets) - sum(map(len, by_labels.values())):
        logger.warning("Left out of the fit for having several labels: %d sentences.", torn)
    if sum(len(members) > 1 for members in by_labels.values()) < 2:
        raise ConceptAtlasError(
            f"In {path}, fewer than two labels have two sentences with a term. A fit to labels "
            "needs more. Add some, or rename the column of labels to equalise the terms."
        )
    most = max(settings.max_texts // len(by_labels), 2) if settings.texts else None
    names = examples.independent or [*prompts.labels]
    labels: dict[str, dict[str, bool]] = {}
    halves: dict[Use, list[str]] = {"fit": [], "judge": []}
    for label_set in sorted(by_labels, key=sorted):
        members = spread_over(by_labels[label_set], most)
        labels |= {template: {name: name in label_set for name in names} for template in members}
        for use, chosen in halves.items():
            chosen += half(members, use)
    return LabelledTemplates(labels, halves, examples if settings.texts else None)


def _shipped(prompts: Prompts) -> LabelledTemplates:
    if type(prompts) is not Classifier or prompts.model.config.problem_type == "regression":
        raise ConceptAtlasError(
            f"The templates '{MODERATION}' are for a classifier of single texts, which this model "
            "is not. Leave them out, or give your own."
        )
    if not prompts.label and len(prompts.labels) > 1:
        raise ConceptAtlasError(
            f"The templates '{MODERATION}' need 'label': the one that this model gives to abuse. "
            f"Choose among: {', '.join([*prompts.labels][:50])}."
        )
    name, rows = (
        prompts.label or next(iter(prompts.labels)),
        shipped_rows(MODERATION),
    )
    uses: tuple[Use, ...] = ("fit", "judge")
    return LabelledTemplates(
        {row["template"]: {name: row["label"] == "1"} for row in rows},
        {use: [row["template"] for row in rows if row["use"] == use] for use in uses},
    )
