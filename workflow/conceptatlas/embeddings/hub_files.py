"""One commit's files on the hub or in its cache, and copying them to disk."""

import io
import json
import logging
import os
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from huggingface_hub import constants, hf_hub_download
from tqdm import tqdm

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.hub_client import COMMIT, HubClient, RemoteFile
from conceptatlas.embeddings.layout import (
    MODULES_FILE,
    companions,
    gguf_parts,
    has_vocabulary,
    has_weights,
    model_files,
)
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.embeddings.tensors import StoredTensor, check_complete, damaged
from conceptatlas.io.files import remove_scratch, write_record, writing
from conceptatlas.io.hashes import git_hash_of, sha256_of
from conceptatlas.io.integrity import seal
from conceptatlas.io.limits import MAX_HEADER_BYTES, MAX_TOKENIZER_BYTES, read_at_most

logger = logging.getLogger(__name__)

_HEADER_BUFFER_BYTES = 2**16
_COPY_BYTES = 2**22
_SECONDS_BETWEEN_REPORTS = 2
_TRIES = 3


class HubFiles:
    """One model's files at one commit, read from the Hugging Face cache where it has them.

    Their ``names`` are without any subfolder that they are in.
    """

    def __init__(
        self, client: HubClient, commit: str, paths: list[str], source: SourceSettings
    ) -> None:
        self.client, self.commit = client, commit
        self.gguf = [] if source.subfolder else gguf_parts(paths, source.gguf_file, self)
        self.paths = {path: path for path in self.gguf} or model_files(
            paths, source.subfolder, self
        )
        self.names, self.all_paths = sorted(self.paths), paths
        self.root = f"{source.subfolder.strip('./')}/".lstrip("/") if source.subfolder else ""
        self.snapshot = _cache_folder(client.repo) / "snapshots" / commit

    def companions(self) -> list[str]:
        """Name the files that go with the model into a saved copy, so that they can be fetched."""
        below = [
            path.removeprefix(self.root) for path in self.all_paths if path.startswith(self.root)
        ]
        modules = b"[]"
        if MODULES_FILE in below:
            self.paths[MODULES_FILE] = self.root + MODULES_FILE
            with self.open(MODULES_FILE) as stream:
                modules = read_at_most(stream, MAX_HEADER_BYTES)
        names = companions(below, modules, self)
        self.paths |= {name: self.root + name for name in names}
        return names

    def cached(self, name: str) -> Path:
        return self.snapshot / self.paths[name]

    def open(self, name: str) -> BinaryIO:
        if self.cached(name).is_file():
            return self.cached(name).open("rb")
        remote = RemoteFile(self.client, self.commit, self.paths[name])
        return io.BufferedReader(remote, _HEADER_BUFFER_BYTES)

    def size(self, name: str) -> int:
        with self.open(name) as stream:
            return stream.seek(0, io.SEEK_END)

    def stream(self, name: str, start: int, stop: int) -> Iterator[bytes]:
        if not self.cached(name).is_file():
            yield from self.client.stream(self.commit, self.paths[name], start, stop)
            return
        with self.open(name) as cached:
            cached.seek(start)
            while chunk := cached.read(min(_COPY_BYTES, stop - cached.tell())):
                yield chunk

    def __str__(self) -> str:
        return self.client.repo


def _cache_folder(repo: str) -> Path:
    return Path(constants.HF_HUB_CACHE) / f"models--{repo.replace('/', '--')}"


def locate(
    client: HubClient,
    revision: str,
    source: SourceSettings,
    listings: Path | None = None,
    *,
    patient: bool = True,
) -> HubFiles:
    """Ask the hub for the revision's files, and fall back on a checkpoint in the cache.

    A commit never changes, so its files are listed once, in ``listings``.
    """
    if listings and COMMIT.fullmatch(revision) and (listings / revision).is_file():
        return HubFiles(client, revision, json.loads((listings / revision).read_bytes()), source)
    cache = _cache_folder(client.repo)
    reference = cache / "refs" / revision
    commit = reference.read_text().strip() if reference.is_file() else revision
    snapshot = cache / "snapshots" / commit
    found = [*filter(Path.is_file, snapshot.rglob("*"))] if COMMIT.fullmatch(commit) else []
    names, paths = (
        [file.name for file in found],
        [file.relative_to(snapshot).as_posix() for file in found],
    )
    is_usable = (has_weights(names) and has_vocabulary(names)) or ".gguf" in "".join(names)
    try:
        commit, paths = client.resolve(revision, patient=patient and not is_usable)
        if listings:
            write_record(listings / commit, json.dumps(paths).encode())
    except ConceptAtlasError:
        if not is_usable:
            raise
        logger.info("the hub is not available; using the cached %s at %s", client.repo, commit)
    return HubFiles(client, commit, paths, source)


def copy_whole(files: HubFiles, names: list[str], folder: Path, fetch: Callable[..., None]) -> None:
    """Have the missing files fetched to a folder aside. Keep those that fit the hub's checksum."""
    incoming = folder / ".incoming"
    for attempt in range(_TRIES + 1):
        if not (missing := [name for name in names if not (folder / name).is_file()]):
            return remove_scratch(incoming)
        if attempt < _TRIES:
            fetch(files, missing, incoming)
            for name in missing:
                expected = files.client.checksums.get(files.paths[name])
                _keep_if_intact(incoming / name, expected, folder / name)
    remove_scratch(incoming)
    raise ConceptAtlasError(
        f"{missing[0]} of {files} arrived damaged {_TRIES} times. Check any proxy or mirror on the "
        "way, and run again. Or give a local model folder as the source."
    )


def fetch_descriptions(files: HubFiles, names: list[str], folder: Path) -> None:
    """Fetch the small files that go with a table, in the way that the table comes."""
    for name in names:
        if (size := files.size(name)) > MAX_TOKENIZER_BYTES:
            raise damaged(files, name, f"it claims {size:,} bytes, more than a tokenizer may have")
        _fetch_range(files, name, 0, size, folder / name).replace(folder / name)


def fetch_snapshot(files: HubFiles, names: list[str], folder: Path) -> None:
    total = sum(map(files.size, names))  # which also learns their checksums
    logger.info("fetching %d files (%.1f MB) at %s", len(names), total / 1e6, files.commit)
    with writing(folder):
        if all(files.cached(name).is_file() for name in names):  # the hub may be out of reach
            folder.mkdir(parents=True, exist_ok=True)
            for name in names:
                shutil.copyfile(files.cached(name), folder / name)
            return
    options: dict[str, Any] = {"revision": files.commit, "local_dir": folder}
    try:
        for name in names:
            hf_hub_download(files.client.repo, files.paths[name], **options, tqdm_class=_Progress)
    except Exception as error:  # its kinds differ by release, and its text can hold an address
        raise ConceptAtlasError(
            f"The hub did not deliver {files} ({type(error).__name__}). Check the connection and "
            "the free space, and run again. Or give a local model folder as the source."
        ) from None
    for name in names:
        (folder / files.paths[name]).replace(folder / name)


class _Progress(tqdm):
    def display(self, *_: Any, **__: Any) -> None:
        if self.unit == "B" and self.total:
            logger.info("%.0f%% of %.1f MB", 100 * self.n / self.total, self.total / 1e6)

    def __init__(self, *arguments: Any, **options: Any) -> None:
        quiet = {"file": io.StringIO(), "mininterval": _SECONDS_BETWEEN_REPORTS}
        super().__init__(*arguments, **options | quiet)


def _keep_if_intact(arrived: Path, expected: str | None, target: Path) -> None:
    if expected in (None, found := sha256_of(arrived)) or expected == git_hash_of(arrived):
        seal(target, found)
        arrived.replace(target)
    else:
        logger.warning("%s does not match the hub's checksum", target.name)
        arrived.unlink()


def copy_tensor(files: HubFiles, tensor: StoredTensor, target: Path) -> None:
    """Fetch one tensor's bytes. The hub has no checksum for a part of a file."""
    offset = check_complete(files, tensor)
    logger.info("fetching %s (%.1f MB) at %s", tensor.name, tensor.byte_count / 1e6, files.commit)
    partial = _fetch_range(files, tensor.file, offset, tensor.byte_count, target)
    seal(target, sha256_of(partial))
    partial.replace(target)


def copy_start(files: HubFiles, name: str, size: int, target: Path) -> Path:
    """Fetch a file's first bytes, beyond those that ``target`` has already."""
    if target.is_file():
        target.replace(target.with_name(f"{target.name}.part"))
    partial = _fetch_range(files, name, 0, size, target)
    seal(target, sha256_of(partial))
    return partial.replace(target)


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
