"""The one error class for mistakes that a user can fix, and the wording of its messages."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import TypeVar

Entry = TypeVar("Entry")
_SECRET = re.compile(
    r"\bhf_[A-Za-z0-9]{30,}"  # Hugging Face
    r"|\bsk-(?=[\w-]*[A-Z])[\w-]{30,}"  # OpenAI and services like it
    r"|(?<=://)[^/\s@]+(?=@)"  # an address's user and password
)
_QUERY = re.compile(r"(://[^\s?'\"]*\?)[^\s'\"]+")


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


def redacted(text: str) -> str:
    """Keep access tokens and passwords out of a message, also where a user put one by mistake."""
    return _QUERY.sub(r"\1***", _SECRET.sub("***", text))
