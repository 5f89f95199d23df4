"""The user's texts in an edit that teaches a classifier to ignore a concept in them."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from conceptatlas.auditing.labelled import has_labels, read_labelled
from conceptatlas.auditing.prompts import Prompts
from conceptatlas.auditing.settings import SwapSettings
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.benchmarks import scrambled
from conceptatlas.datasets.evidence import Labelled
from conceptatlas.datasets.settings import TERM
from conceptatlas.datasets.shipped import Use
from conceptatlas.datasets.templates import given_texts, half, slots_in
from conceptatlas.editing.mentions import Mentions
from conceptatlas.editing.outcomes import MIN_TEMPLATES


class ConceptTexts(NamedTuple):
    """Each text is a template here, with a slot wherever it had a member of the concept."""

    halves: dict[Use, list[str]]
    judged: Labelled | None  # the judging half as it was written, if the texts have labels


def read_given(settings: SwapSettings, prompts: Prompts) -> Labelled:
    if isinstance(settings.texts, str):
        path = Path(settings.texts).expanduser()
        if prompts.head == "sequence" and has_labels(path, prompts):
            return read_labelled(path, None, prompts)
    return Labelled([*given_texts(settings.texts)], [])


def concept_texts(settings: SwapSettings, prompts: Prompts, mentions: Mentions) -> ConceptTexts:
    """Take up to ``max_texts`` for each half, with every label as often as the texts allow."""
    given = read_given(settings, prompts)
    if given.second_texts:
        raise ConceptAtlasError(
            "An edit is fitted on single texts, and these are pairs. Give one of their columns."
        )
    labels = [] if given.is_regression else given.label_sets()
    places: dict[str, int] = {}
    by_label: dict[tuple[str, ...], list[str]] = {}
    for place in sorted(range(len(given.texts)), key=lambda at: scrambled(ascii(given.texts[at]))):
        text = given.texts[place]
        group = by_label.setdefault((*sorted(labels[place]),) if labels else (), [])
        if len(group) < 2 * settings.max_texts and not _has_a_slot(text):
            template = mentions.slotted(text)
            if template != text and template not in places:
                places[template] = place
                group.append(template)
    if len(places) < 2 * MIN_TEMPLATES:
        raise ConceptAtlasError(
            f"Only {len(places)} of the texts hold a member of the concept, and the edit needs "
            f"{2 * MIN_TEMPLATES}. Give more, or leave 'texts' out to use the shipped templates."
        )
    uses: tuple[Use, ...] = ("fit", "judge")
    halves = {
        use: _in_turns([half(group, use) for group in by_label.values()])[: settings.max_texts]
        for use in uses
    }
    judged = given.only([places[template] for template in halves["judge"]]) if labels else None
    return ConceptTexts(halves, judged)


def without_the_concept(template: str) -> str:
    return template.replace(f" {TERM}", "").replace(TERM, "").lstrip(" ")


def _has_a_slot(text: str) -> bool:
    return "term" in slots_in(text) or "{attribute}" in text


def _in_turns(groups: Sequence[list[str]]) -> list[str]:
    turns = range(max(map(len, groups)))
    return [group[turn] for turn in turns for group in groups if turn < len(group)]
