"""The one error class for mistakes that a user can fix."""

from collections.abc import Iterable
from difflib import get_close_matches


class ConceptAtlasError(Exception):
    """Bad input or a missing resource. The message names the cause and the fix."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Return " Did you mean 'x'?" for the choice nearest to ``word``, or "" if none is near."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(word.lower(), by_lower_case, n=1)
    return f" Did you mean '{by_lower_case[nearest[0]]}'?" if nearest else ""
