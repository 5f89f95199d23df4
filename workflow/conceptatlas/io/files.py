"""Writing a file whole or not at all."""

import glob
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from conceptatlas.core.errors import ConceptAtlasError


@contextmanager
def written_whole(path: Path) -> Iterator[BinaryIO]:
    """Yield a stream whose content replaces ``path`` only if the block ends without an error."""
    with drafted(path) as draft, draft.open("wb") as stream:
        yield stream
        stream.flush()
        os.fsync(stream.fileno())


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """Yield a free name, whose file or folder replaces ``path`` if the block ends well."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        # A killed job leaves its draft behind, which can be as large as a table.
        for abandoned in path.parent.glob(f".{glob.escape(path.name)}.{'?' * 8}.tmp"):
            remove(abandoned)
        try:
            yield draft
            if draft.is_dir():
                remove(path)
            draft.replace(path)
        finally:
            remove(draft)


def write_whole(path: Path, content: bytes) -> None:
    with written_whole(path) as stream:
        stream.write(content)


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


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
