"""The countries of the dr5hn database, by which both names and places are labelled."""

from typing import NamedTuple

from countrystatecity_countries import get_countries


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
