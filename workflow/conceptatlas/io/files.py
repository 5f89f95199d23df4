"""Writing a file or a folder whole or not at all, by the rule of `ownership.py`."""

import glob
import json
import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.hashes import sha256_of
from conceptatlas.io.ownership import (
    MANIFEST,
    IsOurs,
    files_under,
    is_bookkeeping,
    is_empty,
    manifest_of,
    refuse_to_lose,
    unchanged,
)

DRAFT = re.compile(r"\..+\.[0-9a-f]{8}\.tmp")


def write_whole(path: Path, content: bytes, replaces: IsOurs = is_empty) -> None:
    with written_whole(path, replaces) as stream:
        stream.write(content)


def write_record(path: Path, content: bytes) -> None:
    """Write or renew a file of our own bookkeeping."""
    write_whole(path, content, is_bookkeeping)


@contextmanager
def written_whole(path: Path, replaces: IsOurs = is_empty) -> Iterator[BinaryIO]:
    """Yield a stream whose content becomes ``path`` only if the block ends without an error."""
    with drafted(path, replaces) as draft, draft.open("wb") as stream:
        yield stream
        stream.flush()
        os.fsync(stream.fileno())


@contextmanager
def drafted(path: Path, replaces: IsOurs = is_empty) -> Iterator[Path]:
    """Yield a free name, whose file becomes ``path`` if the block ends well."""
    refuse_to_lose([path], replaces)
    with writing(path), _draft_beside(path) as draft:
        yield draft
        draft.replace(path)


@contextmanager
def written_folder(folder: Path, last: str = "") -> Iterator[Path]:
    """Yield an empty folder. If the block ends well, its files replace ours in ``folder``.

    All other files stay. The file named ``last`` goes first and comes last, so a reader that
    needs it never finds a mixture of old and new files.
    """
    is_new = not folder.exists()
    try:
        with writing(folder), _draft_beside(folder / "files") as draft:
            draft.mkdir()
            yield draft
            _move_in(draft, folder, last)
    finally:
        if is_new:
            with suppress(OSError):  # it is empty only if nothing was written
                folder.rmdir()


def write_manifest(folder: Path, checksums: dict[Path, str]) -> None:
    listed = {file.relative_to(folder).as_posix(): value for file, value in checksums.items()}
    write_record(folder / MANIFEST, json.dumps(listed, indent=1, sort_keys=True).encode())


def delete(files: Iterable[Path], is_ours: IsOurs) -> None:
    """Delete all of these files or none, and the folders that this leaves empty."""
    files = [*files]
    refuse_to_lose(files, is_ours)
    for file in files:
        file.unlink(missing_ok=True)
        with suppress(OSError):
            file.parent.rmdir()


def remove_scratch(path: Path) -> None:
    """Remove a draft or a work folder that bears a name of our own making."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)  # noqa: TID251
    else:
        path.unlink(missing_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Explain a failed write. NumPy's own words for a full disk are only two byte counts."""
    try:
        yield
    except OSError as error:
        raise ConceptAtlasError(
            f"{path} could not be written ({error.strerror or error}). If the disk or your quota "
            "is full, free some space and run again: finished work is kept."
        ) from error


@contextmanager
def _draft_beside(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    # A killed job leaves its draft behind, which can be as large as a table.
    for abandoned in path.parent.glob(f".{glob.escape(path.name)}.{'[0-9a-f]' * 8}.tmp"):
        remove_scratch(abandoned)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        yield draft
    finally:
        remove_scratch(draft)


def _move_in(draft: Path, folder: Path, last: str) -> None:
    targets = {file: folder / file.relative_to(draft) for file in files_under(draft)}
    checksums = {target: sha256_of(file) for file, target in targets.items()}
    earlier = manifest_of(folder)
    replaced = sorted({*earlier, *checksums}, key=lambda file: file != folder / last)
    delete(replaced, unchanged(earlier))
    write_manifest(folder, checksums)
    # safetensors makes its files private. A new folder shows what the user's umask allows.
    ordinary_mode = draft.stat().st_mode & 0o666
    for file in sorted(targets, key=lambda file: file == draft / last):
        file.chmod(ordinary_mode)
        targets[file].parent.mkdir(parents=True, exist_ok=True)
        file.replace(targets[file])
