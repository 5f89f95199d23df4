"""The one rule for every write: conceptatlas replaces or deletes only files that it wrote.

`refuse_to_lose` is that rule, and the other functions are the ways in which a file shows that it
is ours. Callers apply the rule before their work, and `files.py` applies it again as it writes.
"""

import json
import mmap
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.hashes import sha256_of

MANIFEST = ".conceptatlas-files.json"
"""In a folder that was written as a whole, this file has the checksum of each of the others."""

IsOurs = Callable[[Path], bool]

_FILES_NAMED = 12


def refuse_to_lose(files: Iterable[Path], is_ours: IsOurs, fix: str = "give another place") -> None:
    """Raise an error that names those of ``files`` that exist and are not ours."""
    foreign = sorted({str(file) for file in files if os.path.lexists(file) and not is_ours(file)})
    if not foreign:
        return
    named = ", ".join(foreign[:_FILES_NAMED])
    if len(foreign) > _FILES_NAMED:
        named += f" and {len(foreign) - _FILES_NAMED:,} more"
    raise ConceptAtlasError(
        "These files would be lost, and conceptatlas did not write them as they are now: "
        f"{named}. Nothing was changed. Move them away, or {fix}."
    )


def is_empty(file: Path) -> bool:
    """An empty file, as mktemp makes one, has nothing to lose. A link or a pipe is no file."""
    return _is_ordinary(file) and file.stat().st_size == 0


def is_bookkeeping(file: Path) -> bool:
    """For stamps, pins, checksums and downloads, whose place and name only conceptatlas uses."""
    return _is_ordinary(file)


def is_our_table(file: Path) -> bool:
    """Every Parquet table that we write names the project in its footer."""
    if file.suffix != ".parquet" or not _is_ordinary(file) or is_empty(file):
        return False
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, prot=mmap.PROT_READ) as content:
        return content.rfind(b'"conceptatlas"') >= 0


def headed(columns: Iterable[str]) -> IsOurs:
    """Recognise an earlier CSV file of ours by the columns with which it starts."""
    return headed_by(",".join(columns).encode("utf-8-sig"))


def headed_by(header: bytes) -> IsOurs:
    def is_ours(file: Path) -> bool:
        if not _is_ordinary(file):
            return False
        with file.open("rb") as stream:
            return stream.read(len(header)) in (header, b"")

    return is_ours


def unchanged(checksums: dict[Path, str]) -> IsOurs:
    """Recognise the files that still have the checksums with which they were written."""
    return lambda file: _is_ordinary(file) and checksums.get(file) == sha256_of(file)


def manifest_of(folder: Path) -> dict[Path, str]:
    """Return the files that we wrote into ``folder``, with their checksums at that time."""
    with suppress(OSError, ValueError):
        # A folder can come from someone else, and its manifest must not reach outside it.
        return {
            folder / name: checksum
            for name, checksum in read_record(folder / MANIFEST).items()
            if (folder / name).parent.resolve().is_relative_to(folder.resolve())
        }
    return {}


def read_record(path: Path) -> dict[str, Any]:
    """Return a small JSON file of our own bookkeeping, or nothing if it is missing or broken."""
    with suppress(OSError, TypeError, ValueError):
        return dict(json.loads(path.read_bytes()))
    return {}


def files_under(folder: Path) -> list[Path]:
    """List all that is no folder, hidden files too. No link is followed."""
    return sorted(path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())


def _is_ordinary(file: Path) -> bool:
    return file.is_file() and not file.is_symlink()
