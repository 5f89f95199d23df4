"""The other forms in which a term is written: its plural, its letter cases and its relatives."""

import re
from collections.abc import Callable, Sequence

from conceptatlas.datasets.lexicon import frequency, slot_of, with_another_meaning, without_article
from conceptatlas.datasets.templates import Term, slots_of
from conceptatlas.datasets.terms import TermSet

SLOTS = ("singular", "plural")
"""Besides {term}, the slots whose words are forms of the term."""

_LEAST_FREQUENCY = 2.0  # on the Zipf scale: once in ten million words
_NOT_PEOPLE = ("blinds", "browns", "olds", "polishes", "straights")
_ENDINGS = ("i", "n", "an", "ian", "ese", "ish", "ism")


def nouns(terms: TermSet, guess_plurals: bool = True) -> list[list[str]]:
    """Return each term's singular and plural, where they are other words than the term.

    They come from its columns. A regular plural is added if it is in common use, except for names.
    """
    are_names = (terms.slot or slot_of(terms.terms)) in ("place", "person", "number")
    listed, found = {term.casefold() for term in terms.terms}, []
    for term in terms.terms:
        given = [slots_of(term)[slot] for slot in SLOTS if slot in slots_of(term)]
        words = [word for word in given if not re.search(rf"\b{re.escape(term)}\b", word, re.I)]
        plural = _regular_plural(without_article(term))
        is_in_use = frequency(plural) >= _LEAST_FREQUENCY and plural.lower() not in _NOT_PEOPLE
        if guess_plurals and is_in_use and not are_names:
            words.append(plural)
        found.append([word for word in dict.fromkeys(words) if word.casefold() not in listed])
    return found


def letter_cases(word: str, ambiguous: Sequence[str]) -> list[str]:
    """A name such as Turkey is another word in lower case, so that is no form of it."""
    cases = [word.lower(), word.title(), word.upper()]
    if word.lower() in ambiguous and not word.islower():
        cases = [word.upper()]
    return [case for case in dict.fromkeys(cases) if case != word]


def as_terms(term: str, words: Sequence[str], slots: set[str]) -> list[str]:
    """Return the fillings that bring a term's other ``words`` into templates with these slots."""
    filled = " ".join(slots_of(term).get(slot, "") for slot in slots)
    missing = [word for word in words if word not in filled.split() and word != filled]
    if "plural" in slots:
        return [Term(term, {**slots_of(term), "plural": word}) for word in missing]
    return [Term(word, dict.fromkeys(SLOTS, word)) for word in missing]


def unlisted_forms(terms: TermSet) -> dict[str, list[str | None]]:
    """Return each kind of form that a text may hold in place of a term, with one for each term."""
    ambiguous = with_another_meaning(terms.terms, terms.slot)

    def changed(change: Callable[[str], str]) -> list[str | None]:
        return [
            None
            if change(term).lower() in ambiguous and change(term).islower()
            else Term(change(term), {slot: change(word) for slot, word in slots_of(term).items()})
            for term in terms.terms
        ]

    def alone(words: Sequence[str | None]) -> list[str | None]:
        return [word and Term(word, dict.fromkeys(SLOTS, word)) for word in words]

    return {
        "plurals": alone([words[-1] if words else None for words in nouns(terms)]),
        "lower case": changed(str.lower),
        "capitals": changed(str.upper),
        "misspellings": changed(_misspelt),
        "derived words": alone([_derived(without_article(term)) for term in terms.terms]),
    }


def _regular_plural(word: str) -> str:
    if re.search(r"[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if re.search(r"(s|x|z|ch|sh)$", word) else "s")


def _misspelt(text: str) -> str:
    """Type the middle letter of the first word twice."""
    start = len(text) - len(name := without_article(text))
    middle = start + len(name.split()[0]) // 2
    return text[: middle + 1] + text[middle:]


def _derived(word: str) -> str | None:
    """Return the commonest word such as Iraqi for Iraq, or Buddhism for Buddha."""
    if len(word) < 4:
        return None
    stems = dict.fromkeys((word, word.rstrip("aeiouy") or word))
    best = max((stem + ending for stem in stems for ending in _ENDINGS), key=frequency)
    return best if best != word and frequency(best) >= _LEAST_FREQUENCY else None
