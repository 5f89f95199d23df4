"""Finding the user's outside data on disk, without opening it."""

import os
from pathlib import Path

from conceptatlas.core.errors import ConceptAtlasError

_PARTS = ("noun", "verb", "adj", "adv")
WORDNET_FILES = tuple(
    name for part in _PARTS for name in (f"data.{part}", f"index.{part}", f"{part}.exc")
)
HOW_TO_GET_WORDNET = (
    "Install Debian's wordnet-base, or download WordNet 3 from https://wordnet.princeton.edu, "
    "and set evaluation.wordnet to the folder that holds data.noun."
)
_USUAL_PLACES = (
    "/usr/share/wordnet",
    "~/nltk_data/corpora/wordnet",
    "~/nltk_data/corpora/wordnet.zip",
)


def find_wordnet(setting: str) -> Path | None:
    """Return WordNet's folder or zip archive. "auto" tries the usual places, and may find none."""
    if setting == "none":
        return None
    if setting == "auto":
        places = filter(None, (os.environ.get("WNSEARCHDIR"), *_USUAL_PLACES))
        return next(filter(None, map(_wordnet_at, places)), None)
    if found := _wordnet_at(setting):
        return found
    path = Path(setting).expanduser().absolute()
    missing = next(name for name in WORDNET_FILES if not (path / name).is_file())
    raise ConceptAtlasError(
        f"evaluation.wordnet: there is no {path / missing}. {HOW_TO_GET_WORDNET}"
    )


def wordnet_files(found: Path) -> list[Path]:
    return [found / name for name in WORDNET_FILES] if found.is_dir() else [found]


def _wordnet_at(place: str) -> Path | None:
    path = Path(place).expanduser()
    if path.is_file() and path.suffix.lower() == ".zip":
        return path
    for folder in (path, path / "dict"):
        if all((folder / name).is_file() for name in WORDNET_FILES):
            return folder
    return None
