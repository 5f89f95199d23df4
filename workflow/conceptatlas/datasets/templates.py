"""Templates: reading them, making them from a user's own texts, and putting a term into one."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.benchmarks import scrambled
from conceptatlas.datasets.languages import ENGLISH, language_of
from conceptatlas.datasets.lexicon import is_ordinary
from conceptatlas.datasets.plain_text import read_texts, sentences_in
from conceptatlas.datasets.settings import ATTRIBUTE, TERM, checked_templates
from conceptatlas.datasets.shipped import Use, all_shipped_templates
from conceptatlas.io.columns import read_columns

Span = tuple[int, int]

_SLOTS = re.compile(r"(\{term\}|\{attribute\})")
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


def fill(template: str, term: str, attribute: str = "") -> Filled:
    """In English, an article comes to agree with the term. A sentence starts with a capital."""
    spans: list[Span] = []
    text, blank = "", None
    for part in _SLOTS.split(template):
        if part == TERM:
            agreeing = _ARTICLE.sub(lambda found: found[1] + "n" * takes_an(term) + found[2], text)
            if agreeing != text and _is_english(template, len(spans)):
                text = agreeing
            is_raised = _SENTENCE_START.search(text) and term.split()[0].islower()
            part = term[0].upper() + term[1:] if is_raised else term
            spans.append((len(text), len(text) + len(part)))
        elif part == ATTRIBUTE:
            part, blank = attribute, (len(text), len(text) + len(attribute))
        text += part
    return Filled(text, spans, blank)


def without_slots(template: str) -> str:
    return _SLOTS.sub(" ", template)


@cache
def _is_english(template: str, slot: int) -> bool:
    """Whether the sentence around this slot is English. Spanish has an "a", and German an "an"."""
    if template.startswith((*all_shipped_templates(),)):  # which spares reading the word lists
        return True
    parts = template.split(TERM)
    before, after = TERM.join(parts[: slot + 1]), TERM.join(parts[slot + 1 :])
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
    return f"{template}{'.' * template.endswith(TERM)} {cue}" + f" {ATTRIBUTE}." * (
        ATTRIBUTE not in cue
    )


def half(templates: Sequence[str], use: Use) -> list[str]:
    """Split the user's templates in two, in a way that their order plays no part in."""
    return sorted(templates, key=scrambled)[use == "fit" :: 2]


def own_templates(given: str | Sequence[str]) -> list[str]:
    if isinstance(given, str):
        path = Path(given).expanduser()
        try:
            listed = read_columns(path, ("template", "templates"), as_typed=True)
            given = checked_templates(listed.values["template"])
        except ValueError as error:
            raise ConceptAtlasError(
                f"{path}: {error} Below a title, add a line 'template'."
            ) from None
    return list(dict.fromkeys(given))


def own_texts(given: str | Sequence[str]) -> Sequence[str]:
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
    return [own for text in filter(find, texts) for own in sentences_in(text) if find(own)]


def templates_from(texts: Sequence[str], terms: Sequence[str]) -> list[str]:
    """Each sentence's first term becomes the slot, wherever it stands in that sentence."""
    find, templates = term_finder(terms), []
    for sentence in sentences_with(texts, terms):
        if (found := find(sentence)) and not _SLOTS.search(sentence):
            templates.append(re.sub(rf"(?<![\w-]){re.escape(found[0])}(?![\w-])", TERM, sentence))
    return list(dict.fromkeys(templates))
