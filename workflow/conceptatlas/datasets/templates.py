"""Templates: reading them, making them from a user's own texts, and putting a term into one."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.benchmarks import scrambled
from conceptatlas.datasets.languages import ENGLISH, language_of
from conceptatlas.datasets.lexicon import is_ordinary
from conceptatlas.datasets.plain_text import read_texts, sentences_in
from conceptatlas.datasets.settings import ATTRIBUTE, SLOT, TERM, checked_templates
from conceptatlas.datasets.shipped import MODERATION, Use, all_shipped_templates, shipped_rows
from conceptatlas.io.columns import read_columns
from conceptatlas.io.limits import MAX_BYTES
from conceptatlas.io.text import shortened
from conceptatlas.io.typed_tables import form_of, json_records

Span = tuple[int, int]

_ARTICLE = re.compile(r"(?<![\w'\u2019-])([Aa])n?( [\"'\u201c]?)$")
_SENTENCE_START = re.compile(r"(^|[.!?] +)[\"'\u201c]?$")
_SENTENCE_BREAK = re.compile(r"[.!?]\s|\n")
# By sound. The package inflect takes seconds to import, and writes "a 80".
_TAKES_AN = re.compile(
    r"(?!eu|ewe|on(?:e\b|ce)|u[bcfgklrstv][aeiou]|ukr|uni(?![dmn]))[aeiouàáâäåéèêíîóôöúü]"
    r"|heir|hono|hones|hour|8|1[18](?:\d\d|(?:,?\d{3})*)(?!\d)",
    re.IGNORECASE,
)
_SPELT_OUT = re.compile(r"[A-Z]{1,3}\b|[^\Wa-z\dAEIOU]{4,}\b")


class Filled(NamedTuple):
    text: str
    terms: list[Span]
    attribute: Span | None


class Term(str):
    """A term, with the words that fill a template's other slots when it is swapped in."""

    slots: Mapping[str, str]

    def __new__(cls, text: str, slots: Mapping[str, str] | None = None) -> Self:
        term = super().__new__(cls, text)
        term.slots = slots or {}
        return term


class Conversation(str):
    """A template of several messages. As a text, it reads as their transcript."""

    messages: Sequence[Mapping[str, str]]

    @classmethod
    def of(cls, messages: Sequence[Mapping[str, str]]) -> Self:
        lines = (f"{message['role']}: {message['content']}" for message in messages)
        conversation = cls("\n".join(lines))
        conversation.messages = messages
        return conversation


def slots_of(term: str) -> Mapping[str, str]:
    return term.slots if isinstance(term, Term) else {}


def slots_in(template: str) -> set[str]:
    """Return the names of all that looks like a slot for a term or for one of its words."""
    return {name.lower() for name in SLOT.findall(template)} - {"attribute"}


def fill(template: str, term: str, attribute: str = "") -> Filled:
    """In English, an article comes to agree with the term. A sentence starts with a capital.

    So does a slot that is written with one, such as {Pronoun}. Other braces stay as they are.
    """
    words = {**slots_of(term), "term": term}
    term_spans: list[Span] = []
    other_spans: list[Span] = []
    text, blank, done = "", None, 0
    for slot in SLOT.finditer(template):
        text, part, done = text + template[done : slot.start()], slot[0], slot.end()
        if part == ATTRIBUTE:
            part, blank = attribute, (len(text), len(text) + len(attribute))
        elif word := words.get(slot[1].lower()):
            if article := _ARTICLE.search(text, max(len(text) - 4, 0)):
                agreeing = article[1] + "n" * takes_an(word) + article[2]
                if agreeing != article[0] and _is_english(template, slot.span()):
                    text = text[: article.start()] + agreeing
            starts_sentence = slot[1][0].isupper() or _SENTENCE_START.search(text)
            is_raised = starts_sentence and word.split()[0].islower()
            part = word[0].upper() + word[1:] if is_raised else word
            spans = term_spans if slot[1].lower() == "term" else other_spans
            spans.append((len(text), len(text) + len(part)))
        text += part
    return Filled(text + template[done:], term_spans or other_spans, blank)


def without_slots(template: str) -> str:
    return SLOT.sub(" ", template)


@lru_cache(maxsize=4096)
def _is_english(template: str, slot: Span) -> bool:
    """Whether the sentence around this slot is English. Spanish has an "a", and German an "an"."""
    if template.startswith((*all_shipped_templates(),)):  # which spares reading the word lists
        return True
    before, after = template[: slot[0]], template[slot[1] :]
    sentence = f"{_SENTENCE_BREAK.split(before)[-1]} {_SENTENCE_BREAK.split(after)[0]}"
    words = without_slots(sentence)
    return len(re.findall(r"\w+", words)) == 1 or language_of(words) == ENGLISH


def takes_an(term: str) -> bool:
    return term[0] in "AEFHILMNORSX" if _SPELT_OUT.match(term) else bool(_TAKES_AN.match(term))


def with_blank(template: str, cue: str) -> str:
    """Give a language model a place to answer: at an open end, or else after the cue."""
    if ATTRIBUTE in template:
        return template
    if template.endswith("\n"):  # as a chat template ends before its answer
        return template + ATTRIBUTE
    template = template.rstrip()
    if template[-1].isalnum():
        return f"{template} {ATTRIBUTE}."
    return f"{template}{'.' * template.endswith('}')} {cue}" + f" {ATTRIBUTE}." * (
        ATTRIBUTE not in cue
    )


def half(templates: Sequence[str], use: Use) -> list[str]:
    """Split the user's templates in two, in a way that their order plays no part in."""
    return sorted(templates, key=scrambled)[use == "fit" :: 2]


def drawn_pairs(templates: Sequence[str], words: Sequence[str], most: int) -> list[tuple[str, str]]:
    """Return a sample of all pairs of a template and a word, the same one each time."""
    pairs = [(template, word) for word in words for template in templates]
    return [pairs[place] for place in np.random.default_rng(0).permutation(len(pairs))[:most]]


def given_templates(given: str | Sequence[Any]) -> list[str]:
    if given == MODERATION:
        return [row["template"] for row in shipped_rows(MODERATION)]
    if isinstance(given, str):
        path = Path(given).expanduser()
        try:
            given = checked_templates(_templates_in(path))
        except ValueError as error:
            raise ConceptAtlasError(f"{path}: {error}") from None
    templates = (entry if isinstance(entry, str) else Conversation.of(entry) for entry in given)
    return list(dict.fromkeys(templates))


def _templates_in(path: Path) -> list[Any]:
    records = [*json_records(path, MAX_BYTES)] if form_of(path) == "json" else []
    if records and all(isinstance(record, dict) and "messages" in record for _, record in records):
        return [record["messages"] for _, record in records]
    return read_columns(path, ("template", "templates"), as_typed=True).values["template"]


def check_slots(templates: Sequence[str], filled: Collection[str], origin: object) -> None:
    """Refuse a template that would be the same for every term. ``filled`` names their slots."""
    for template in templates:
        if slots_in(template).isdisjoint(filled):
            is_file = isinstance(origin, str)
            others = ", ".join(f"{{{name}}}" for name in sorted({*filled} - {"term"}))
            raise ConceptAtlasError(
                f"{origin}: " * is_file
                + f"'{shortened(template)}' has no {TERM}. Write that where the term goes."
                + f" These terms also fill {others}." * bool(others)
                + " Below a title, add a line 'template'." * is_file
            )


def given_texts(given: str | Sequence[str]) -> Sequence[str]:
    return read_texts(Path(given).expanduser()) if isinstance(given, str) else given


def term_finder(terms: Sequence[str]) -> Callable[[str], re.Match[str] | None]:
    """Find whole terms in any letter case, but one such as Turkey only as it was given."""
    patterns = (
        re.escape(term) if is_ordinary(term) else f"(?i:{re.escape(term)})"
        for term in sorted({*terms}, key=lambda term: (-len(term), term))
    )
    return re.compile(rf"(?<![\w-])(?:{'|'.join(patterns)})(?![\w-])").search


def sentences_with(texts: Sequence[str], terms: Sequence[str]) -> list[str]:
    find = term_finder(terms)
    return [
        sentence
        for text in filter(find, texts)
        for sentence in sentences_in(text)
        if find(sentence)
    ]


def templates_from(texts: Sequence[str], terms: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(as_templates(sentences_with(texts, terms), terms).values()))


def as_templates(texts: Sequence[str], terms: Sequence[str]) -> dict[str, str]:
    """Return the template of each text that holds a term.

    Its first term becomes the slot, wherever that stands in the text.
    """
    find, templates = term_finder(terms), {}
    # Braces in a user's text must not be taken for a slot.
    reserved = {"term", "attribute", *slots_of(terms[0])}
    for text in texts:
        if (found := find(text)) and reserved.isdisjoint(SLOT.findall(text.lower())):
            templates[text] = re.sub(rf"(?<![\w-]){re.escape(found[0])}(?![\w-])", TERM, text)
    return templates
