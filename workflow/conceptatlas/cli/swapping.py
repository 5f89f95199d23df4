"""Reading the arguments that the commands ``audit`` and ``edit`` share."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.shipped import DEFAULT_SETS, TERM_SETS


def swap_options(options: Namespace) -> dict[str, Any]:
    return {
        "terms": _terms(options.terms),
        "templates": _one_or_several(options.templates),
        "texts": options.texts,
        "label": options.label,
        "query": _one_or_several(options.query),
        "decision": options.decision and _words(options.decision),
        "slot": options.slot,
        "title_case": options.title_case,
        "revision": options.revision,
    }


def resolved(path: Path | str | None) -> Path | None:
    """A link is followed, so that it stays a link."""
    return None if path is None else Path(path).expanduser().resolve()


def _words(given: list[str]) -> list[str]:
    return given[0].split(",") if len(given) == 1 else given


def _terms(given: list[str] | None) -> str | list[str]:
    """One word is a file or a shipped set, unless it is a list with commas."""
    if not given:
        return [*DEFAULT_SETS]
    if len(given) == 1 and ("," not in given[0] or Path(given[0]).expanduser().is_file()):
        return given[0]
    words = [word.strip() for word in _words(given)]
    is_file = any("." in word and Path(word).is_file() for word in words)
    if is_file or 0 < sum(word in TERM_SETS for word in words) < len(words):
        raise ConceptAtlasError(
            "--terms takes one file, or shipped sets, or the terms themselves, and no mixture. "
            "Give each on its own."
        )
    return words


def _one_or_several(given: list[str] | None) -> str | list[str] | None:
    """Only a value that stands alone can name a file."""
    return given[0] if given and len(given) == 1 else given
