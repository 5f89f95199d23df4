"""Countries, states and cities, from the dr5hn database."""

from collections.abc import Iterator
from importlib.metadata import version
from typing import NamedTuple

import pyarrow as pa
from countrystatecity_countries import get_cities_of_country, get_countries, get_states_of_country

from conceptatlas.datasets.reference import OVERALL, Entry, reference_table

_PACKAGE = "countrystatecity-countries"


class Country(NamedTuple):
    name: str
    region: str | None
    position: tuple[float, float]  # latitude and longitude, in degrees


def countries_by_code() -> dict[str, Country]:
    return {
        country.iso2: Country(
            country.name,
            country.subregion or None,
            (float(country.latitude or "nan"), float(country.longitude or "nan")),
        )
        for country in get_countries()
    }


def positions(countries: dict[str, Country]) -> dict[str, tuple[float, float]]:
    return {country.name: country.position for country in countries.values()}


def place_table() -> pa.Table:
    countries = countries_by_code()
    entries = (entry for item in countries.items() for entry in _entries(*item))
    source = f"{_PACKAGE} {version(_PACKAGE)}"
    return reference_table("places", entries, source=source, positions=positions(countries))


def place_names() -> list[str]:
    """Return the names of countries, states and towns.

    Towns of the United States are left out, since so many of them are also surnames.
    """
    codes = [country.iso2 for country in get_countries()]
    states = [state for code in codes for state in get_states_of_country(code)]
    towns = [town for code in codes if code != "US" for town in get_cities_of_country(code)]
    return [place.name.strip() for places in (get_countries(), states, towns) for place in places]


def _entries(code: str, country: Country) -> Iterator[Entry]:
    for kind, places in (
        ("country", [country]),
        ("state", get_states_of_country(code)),
        ("city", get_cities_of_country(code)),
    ):
        for place in places:
            word = place.name.strip()
            # Some are numbered districts, or abbreviations in lower case.
            if " " in word or not word[:1].isalpha():
                continue
            word = word[0].upper() + word[1:]
            yield word, OVERALL, "place"
            yield word, "kind", kind
            yield word, "country", country.name
            if country.region:
                yield word, "region", country.region
