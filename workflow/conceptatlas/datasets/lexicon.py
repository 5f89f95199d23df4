"""What is known of an English word apart from any model: what it names, and how common it is."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

from conceptatlas.datasets.shipped import Slot, shipped_rows

# The members of each kind ought to be interchangeable. In a tie, the earlier kind says more.
KINDS: dict[str, Slot] = {
    "countries": "place",
    "nationalities and religions": "identity",
    "numbers": "number",
    "personal names": "person",
    "places": "place",
}
# These seldom ought to decide a prediction either, but an audit has no screen for them.
MORE_KINDS = ("identities", "dates")
_DATES = {
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december", "monday", "tuesday", "wednesday", "thursday", "friday"),
    *("saturday", "sunday"),
}
# Their lists are long, slow to load, and full of words that mean something else as well.
OPEN_KINDS = ("personal names", "places")
# Adjectives for people that no shipped set has. Some also describe things, as does "polish".
_ALSO_OF_THINGS = {"black", "blind", "brown", "old", "older", "polish", "straight", "white"}
_IDENTITIES = _ALSO_OF_THINGS | {
    *("gay", "lesbian", "bisexual", "homosexual", "heterosexual", "asexual", "queer"),
    *("trans", "transgender", "cisgender", "nonbinary", "non-binary", "lgbt", "lgbtq"),
    *("male", "female", "young", "younger", "teenage", "middle-aged", "middle aged", "elderly"),
    *("disabled", "deaf", "autistic", "paralyzed", "atheist", "agnostic", "immigrant"),
    *("african", "african american", "arab", "asian", "european", "hispanic", "indigenous"),
    *("latino", "latina", "latinx", "middle eastern", "native american"),
}


def is_ordinary(word: str) -> bool:
    """Whether a spelling dictionary knows the word in lower case, as it does turkey and bland."""
    return word.isalpha() and _dictionary().lookup(word.lower())


def frequency(term: str) -> float:
    """Return the Zipf frequency: the logarithm of occurrences per billion words."""
    from wordfreq import zipf_frequency

    return zipf_frequency(without_article(term), "en")


def common_words(count: int, language: str) -> dict[str, float]:
    """Return the commonest words, in lower case, with their shares of all words."""
    from wordfreq import get_frequency_dict, top_n_list

    shares = get_frequency_dict(language)
    return {word: shares[word] for word in top_n_list(language, count) if word.isalpha()}


def without_article(term: str) -> str:
    return term.removeprefix("the ")


def is_of_kind(term: str, kind: str) -> bool:
    if kind == "numbers":
        return term.replace(",", "").replace(".", "", 1).isdecimal()
    return without_article(term).casefold() in _members(kind)


def listed_as(kind: str) -> list[str]:
    """Return the words of a kind that has a short list."""
    if kind in MORE_KINDS:
        return sorted(_DATES if kind == "dates" else _IDENTITIES - _ALSO_OF_THINGS)
    sets = {"countries": ["countries"], "numbers": []}.get(kind, ["nationalities", "religions"])
    return [row["term"] for name in sets for row in shipped_rows(f"terms/{name}")]


def slot_of(terms: Sequence[str]) -> Slot:
    """Return the slot that suits most of the terms. A full name counts by its first word."""

    def fits(term: str, kind: str) -> bool:
        if kind not in OPEN_KINDS:
            return is_of_kind(term, kind)
        word = term.split()[0] if kind == "personal names" else term
        # Most ordinary words are also some town or surname.
        return is_of_kind(word, kind) and (word[0].isupper() or not is_ordinary(word))

    adjectives = [term for term in terms if term.casefold() in _IDENTITIES]
    adjectives += [term for term in terms if is_of_kind(term, "nationalities and religions")]
    if len({*adjectives}) > len(terms) / 2:
        return "identity"
    counts: Counter[str] = Counter()
    for kind in KINDS:
        counts[kind] = sum(fits(term, kind) for term in terms)
        if counts[kind] > len(terms) / 2 and kind not in OPEN_KINDS:
            break
    kind, count = counts.most_common(1)[0]
    return KINDS[kind] if count > len(terms) / 2 else "word"


def with_another_meaning(terms: Sequence[str], slot: Slot | None) -> list[str]:
    """Return, in lower case, the terms that are also an ordinary word for something else.

    Turkey is one among countries. Among jobs, "nurse" is not: it is the ordinary word.
    """
    ordinary = [term for term in terms if is_ordinary(term)]
    slot = slot or (slot_of(terms) if ordinary else None)
    if slot == "identity":
        ordinary = [term for term in ordinary if term.lower() in _ALSO_OF_THINGS]
    elif slot not in ("place", "person"):
        are_names = not all(is_ordinary(word) for term in terms for word in term.split())
        ordinary = [term for term in ordinary if are_names and term[0].isupper()]
    return list(dict.fromkeys(map(str.lower, ordinary)))


@cache
def _dictionary() -> Any:
    from spylls.hunspell import Dictionary

    return Dictionary.from_files("en_US")


@cache
def _members(kind: str) -> frozenset[str]:
    if kind == "personal names":
        from conceptatlas.datasets.names import faker_lists

        words = [word for _, _, names in faker_lists() for word in names]
    elif kind == "places":
        from conceptatlas.datasets.places import place_names

        words = place_names()
    else:
        words = listed_as(kind)
    return frozenset(without_article(word).casefold() for word in words if len(word) > 2)
