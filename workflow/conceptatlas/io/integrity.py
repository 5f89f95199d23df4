"""Checksums of downloaded files, so that one which is damaged later is noticed and fetched anew."""

import logging
from collections.abc import Callable
from pathlib import Path

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.files import write_record
from conceptatlas.io.hashes import sha256_of

logger = logging.getLogger(__name__)

_SEALS = ".sha256"

Wanted = Callable[[str], object]


def is_for_running(name: str) -> bool:
    """Tell a whole model's files from the tables that were cut out of them."""
    return not name.endswith(".raw")


def seal(file: Path, checksum: str) -> None:
    write_record(file.parent / _SEALS / f"{file.name}.txt", checksum.encode())


def discard_damaged(folder: Path, wanted: Wanted) -> list[str]:
    """Delete the wanted files that are no longer as they arrived, and return their names."""
    damaged = []
    for record in sorted(folder.glob(f"{_SEALS}/*.txt")):
        file = folder / record.stem
        if wanted(file.name) and not (file.is_file() and sha256_of(file) == record.read_text()):
            logger.warning("%s is missing, or has changed since its download", file)
            file.unlink(missing_ok=True)
            damaged.append(file.name)
    return damaged


def require_intact(folder: Path, wanted: Wanted, receipt: Path) -> None:
    """Refuse a damaged download, and delete the ``receipt`` that tells the workflow it is done."""
    if damaged := discard_damaged(folder, wanted) if folder.is_dir() else ["all of it"]:
        receipt.unlink(missing_ok=True)
        raise ConceptAtlasError(
            f"The download in {folder} is damaged ({', '.join(damaged)}). Run again with network "
            "access, which fetches that anew."
        )
