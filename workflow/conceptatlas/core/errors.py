"""The one error class for mistakes that a user can fix."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import TypeVar

Entry = TypeVar("Entry")


class ConceptAtlasError(Exception):
    """Bad input or a missing resource. The message names the cause and the fix."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Return " Did you mean 'x'?" for the choice nearest to ``word``, or "" if none is near."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(word.lower(), by_lower_case, n=1)
    return f" Did you mean '{by_lower_case[nearest[0]]}'?" if nearest else ""


def known(kind: str, name: str, choices: Mapping[str, Entry]) -> Entry:
    """Look ``name`` up in a registry, or in what the config lists."""
    if name not in choices:
        raise ConceptAtlasError(
            f"There is no {kind} '{name}'.{did_you_mean(name, choices)} Choose among: "
            f"{', '.join(choices) or 'none is configured'}."
        )
    return choices[name]
