"""A model's searches within shared vocabularies, kept for every pair that needs the same one.

Which pairs those are depends on the tokens, which are not known when the jobs are planned. So the
first pair to need a search does it and keeps it. Losing a file here costs only time.
"""

import fcntl
import hashlib
import logging
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.files import remove_scratch, written_whole
from conceptatlas.io.ownership import is_bookkeeping

logger = logging.getLogger(__name__)


class KeptSearches:
    """The searches of the table in ``vectors``. A new ``version`` or a new table discards them."""

    def __init__(self, vectors: Path, version: int) -> None:
        self._model = vectors.parent.name
        store = vectors.parent / "work" / "shared_searches"
        self._folder = store / f"{version}-{vectors.stat().st_mtime_ns}"
        self._folder.mkdir(parents=True, exist_ok=True)
        for outdated in set(store.glob("[0-9]*-[0-9]*")) - {self._folder}:
            remove_scratch(outdated)

    def get(
        self, checksum: str, rows: np.ndarray, count: int, search: Callable[[], np.ndarray]
    ) -> np.ndarray:
        key = hashlib.sha256(f"{checksum} {count} ".encode() + rows.tobytes()).hexdigest()[:32]
        path = self._folder / f"{key}.npz"
        with path.with_suffix(".lock").open("w") as lock:
            # Some cluster file systems have no locks. Two pairs may then do the same search.
            with suppress(OSError):
                fcntl.flock(lock, fcntl.LOCK_EX)
            with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), np.load(path) as kept:
                found = kept["indices"]
                logger.info("reusing another pair's search of %s", self._model)
                return found
            logger.info("searching %s tokens of %s", f"{len(rows):,}", self._model)
            found = search()
            with suppress(ConceptAtlasError), written_whole(path, is_bookkeeping) as stream:
                np.savez(stream, indices=found)
        return found
