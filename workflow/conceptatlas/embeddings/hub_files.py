"""One commit's files on the hub or in its cache, and copying them to disk."""

import io
import logging
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from huggingface_hub import constants

from conceptatlas.embeddings.hub_client import COMMIT, HubClient, RemoteFile
from conceptatlas.embeddings.integrity import git_hash_of, seal, sha256_of
from conceptatlas.embeddings.sources import VOCABULARY_FILE, WEIGHTS_FILE
from conceptatlas.embeddings.tensors import StoredTensor, check_complete, damaged
from conceptatlas.errors import ConceptAtlasError
from conceptatlas.files import writing

logger = logging.getLogger(__name__)

_HEADER_BUFFER_BYTES = 2**16
_COPY_BYTES = 2**22
_SECONDS_BETWEEN_REPORTS = 5
_TRIES = 3
_MOST_WEIGHT_BYTES = 2**40


class HubFiles:
    """One commit's files, read from the Hugging Face cache where it has them."""

    def __init__(self, client: HubClient, commit: str, names: list[str]) -> None:
        self.client, self.commit, self.names = client, commit, names
        self._snapshot = _cache_folder(client.repo) / "snapshots" / commit

    def open(self, name: str) -> BinaryIO:
        if (cached := self._snapshot / name).is_file():
            return cached.open("rb")
        return io.BufferedReader(RemoteFile(self.client, self.commit, name), _HEADER_BUFFER_BYTES)

    def stream(self, name: str, start: int, stop: int) -> Iterator[bytes]:
        if not (self._snapshot / name).is_file():
            yield from self.client.stream(self.commit, name, start, stop)
            return
        with self.open(name) as cached:
            cached.seek(start)
            while chunk := cached.read(min(_COPY_BYTES, stop - cached.tell())):
                yield chunk

    def __str__(self) -> str:
        return self.client.repo


def _cache_folder(repo: str) -> Path:
    return Path(constants.HF_HUB_CACHE) / f"models--{repo.replace('/', '--')}"


def locate(client: HubClient, revision: str, *, patient: bool = True) -> HubFiles:
    """Ask the hub for the revision's files, and fall back on a checkpoint in the cache."""
    cache = _cache_folder(client.repo)
    reference = cache / "refs" / revision
    commit = reference.read_text().strip() if reference.is_file() else revision
    snapshot = cache / "snapshots" / commit
    cached = sorted(file.name for file in snapshot.glob("*")) if COMMIT.fullmatch(commit) else []
    is_usable = all(any(map(kind.fullmatch, cached)) for kind in (WEIGHTS_FILE, VOCABULARY_FILE))
    try:
        return HubFiles(client, *client.resolve(revision, patient=patient and not is_usable))
    except ConceptAtlasError:
        if not is_usable:
            raise
    logger.info("the hub is not available; using the cached %s at %s", client.repo, commit)
    return HubFiles(client, commit, cached)


def copy_file(files: HubFiles, name: str, folder: Path, limit: int = _MOST_WEIGHT_BYTES) -> None:
    """Fetch a whole file unless it is there, and check it against the hub's checksum."""
    if (target := folder / name).is_file():
        return
    with files.open(name) as stream:
        size = stream.seek(0, io.SEEK_END)
    if size > limit:
        raise damaged(files, name, f"it claims {size:,} bytes, and the limit is {limit:,}")
    for _ in range(_TRIES):
        partial = _fetch_range(files, name, 0, size, target)
        found, expected = sha256_of(partial), files.client.checksums.get(name)
        if expected in (None, found) or expected == git_hash_of(partial):
            seal(target, found)
            partial.replace(target)
            return
        logger.warning("%s does not match the hub's checksum", name)
        partial.unlink()
    raise ConceptAtlasError(
        f"{name} of {files} arrived damaged {_TRIES} times. Check any proxy or mirror on the way, "
        "and run again. Or give a local model folder as the source."
    )


def copy_tensor(files: HubFiles, tensor: StoredTensor, target: Path) -> None:
    """Fetch one tensor's bytes. The hub has no checksum for a part of a file."""
    offset = check_complete(files, tensor)
    logger.info("fetching %s (%.1f MB) at %s", tensor.name, tensor.byte_count / 1e6, files.commit)
    partial = _fetch_range(files, tensor.file, offset, tensor.byte_count, target)
    seal(target, sha256_of(partial))
    partial.replace(target)


def _fetch_range(files: HubFiles, name: str, offset: int, total: int, target: Path) -> Path:
    """Append to a partial file, which a later run can resume because a commit never changes."""
    partial, reported = target.with_name(f"{target.name}.part"), time.monotonic()
    if partial.is_file() and partial.stat().st_size > total:
        partial.unlink()
    with writing(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("ab") as stream:
            for chunk in files.stream(name, offset + stream.tell(), offset + total):
                stream.write(chunk)
                if time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
                    share = 100 * stream.tell() / total
                    logger.info("%s: %.0f%% of %.1f MB", name, share, total / 1e6)
                    reported = time.monotonic()
            stream.flush()
            os.fsync(stream.fileno())
    if partial.stat().st_size < total:
        raise damaged(files, name, f"only {partial.stat().st_size:,} of {total:,} bytes arrived")
    return partial
