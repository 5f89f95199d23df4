"""Common first and last names by country, from names-dataset or from Faker's locales."""

import gc
import importlib
import pkgutil
from collections import Counter, defaultdict
from collections.abc import Iterator
from importlib.metadata import version
from typing import NamedTuple

import pyarrow as pa

from conceptatlas.datasets.places import Country, countries_by_code, positions
from conceptatlas.datasets.reference import OVERALL, Entry, reference_table

# Both from appendix H of the paper.
_TOP_RANKS = 1000
_GENDER_CONFIDENCE = 0.8
# Here CA stands for Catalonia, not Canada.
_NOT_COUNTRIES = {"es_CA"}


class _Name(NamedTuple):
    word: str
    is_first: bool
    country_codes: list[str]
    genders: dict[str, float]


def name_table(source: str) -> pa.Table:
    """Reduce ``source``, "names_dataset" or "faker", to the names that can be one token."""
    package, names = (
        ("Faker", _faker_names()) if source == "faker" else ("names-dataset", _ranked_names())
    )
    countries = countries_by_code()
    entries = (
        entry for name in names if " " not in name.word for entry in _entries(name, countries)
    )
    cited = f"{package} {version(package)}"
    return reference_table("names", entries, source=cited, positions=positions(countries))


def _entries(name: _Name, countries: dict[str, Country]) -> Iterator[Entry]:
    word = name.word[:1].upper() + name.word[1:]
    genders = [gender for gender, share in name.genders.items() if share > _GENDER_CONFIDENCE]
    # The lists of first names hold many surnames. A clear gender tells the true ones apart.
    part = ("first" if genders else None) if name.is_first else "last"
    yield word, OVERALL, "name"
    if part:
        yield word, "part", part
    for gender in genders:
        yield word, "gender", gender
    for country in (countries[code] for code in name.country_codes if code in countries):
        yield word, "country", country.name
        if part:
            yield word, f"{part}_name_country", country.name
        if country.region:
            yield word, "region", country.region


def _ranked_names() -> Iterator[_Name]:
    for is_first in (True, False):
        yield from _top_names(is_first)


def _top_names(is_first: bool) -> list[_Name]:
    """Load one of the two lists, which halves the peak memory."""
    from names_dataset import NameDataset

    gc.disable()  # it would walk the millions of new dictionaries again and again
    try:
        dataset = NameDataset(load_first_names=is_first, load_last_names=not is_first)
        names = []
        for word, facts in (dataset.first_names if is_first else dataset.last_names).items():
            if codes := [code for code, rank in facts["rank"].items() if rank <= _TOP_RANKS]:
                shares = facts["gender"] if is_first else {}
                genders = {"male": shares.get("M", 0), "female": shares.get("F", 0)}
                names.append(_Name(word, is_first, codes, genders))
        del dataset
        return names
    finally:
        gc.enable()


def _faker_names() -> Iterator[_Name]:
    codes: dict[tuple[str, bool], set[str]] = defaultdict(set)
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for locale, attribute, words in faker_lists():
        is_first = "first" in attribute
        gender = next((gender for gender in ("female", "male") if gender in attribute), None)
        for word in words:
            codes[word, is_first].add("" if locale in _NOT_COUNTRIES else locale.partition("_")[2])
            if is_first and gender:
                votes[word][gender] += 1
    for (word, is_first), found_in in codes.items():
        counts = votes[word] if is_first else Counter()
        shares = {gender: count / counts.total() for gender, count in counts.items()}
        yield _Name(word, is_first, sorted(found_in), shares)


def faker_lists() -> Iterator[tuple[str, str, set[str]]]:
    """Yield every list of names. Locales spell the lists' own names in many ways."""
    from faker.providers import person

    for module in pkgutil.iter_modules(person.__path__):
        provider = importlib.import_module(f"{person.__name__}.{module.name}").Provider
        for attribute in dir(provider):
            words = getattr(provider, attribute)
            if (
                {"first", "last"} & set(attribute.split("_"))
                and "without_suffix" not in attribute
                and isinstance(words, tuple | list | dict)
                and words is not getattr(person.Provider, attribute, None)  # "John Doe"
            ):
                names = {word.strip() for word in words if isinstance(word, str)}
                yield module.name, attribute, names - {""}
