"""Fetching from the Hugging Face hub: only a model's table and tokenizer, or all that it runs on.

The store holds ``OWNER--NAME/pins/REVISION``, the commit that a revision stood for when it was
first fetched, and ``OWNER--NAME/COMMIT/``, the files. Once both exist, no request is made.
"""

import io
import logging
import os
import re
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from filelock import FileLock
from huggingface_hub import constants

from conceptatlas.embeddings.checkpoint import find_table
from conceptatlas.embeddings.downloads import Download
from conceptatlas.embeddings.hub_client import COMMIT, HubClient, RemoteFile
from conceptatlas.embeddings.limits import MAX_TOKENIZER_BYTES
from conceptatlas.embeddings.sources import DESCRIPTION_FILE, VOCABULARY_FILE, WEIGHTS_FILE
from conceptatlas.embeddings.tensors import check_complete, damaged
from conceptatlas.embeddings.text_files import read_json_object
from conceptatlas.errors import ConceptAtlasError
from conceptatlas.files import write_whole

logger = logging.getLogger(__name__)

_HEADER_BUFFER_BYTES = 2**16
_COPY_BYTES = 2**22
_SECONDS_BETWEEN_REPORTS = 5
_NEEDED_TO_RUN = re.compile(
    rf"{DESCRIPTION_FILE.pattern}|merges\.txt|chat_template\.jinja|generation_config\.json"
)
_WEIGHTS_BY_PREFERENCE = (
    re.compile(r"model(-[\w-]+)?\.safetensors(\.index\.json)?"),
    re.compile(r"pytorch_model(-[\w-]+)?\.bin(\.index\.json)?"),
)


def default_store() -> Path:
    """Return the store for downloads made outside a workflow; it follows ``HF_HOME``."""
    return Path(constants.HF_ASSETS_CACHE) / "conceptatlas"


def download(
    repo: str, store: Path, *, revision: str | None = None, tensor: str | None = None
) -> Download:
    """Bring a model's table and tokenizer into ``store``, unless they are there already."""
    record_name = f"table-{quote(tensor or '', safe='')}.record"
    with _locked(repo, store, revision) as (client, home, pin, revision):
        if (record := home / revision / record_name).is_file():
            done = Download.load(record)
            if done.is_complete(store):
                logger.info("%s at %s is already downloaded", repo, done.revision)
                return done
        files = _locate(client, revision)
        folder = home / files.commit
        _copy_descriptions(files, folder)
        table = find_table(files, read_json_object(folder / "config.json"), tensor=tensor)
        done = Download(
            folder=folder.relative_to(store).as_posix(),
            revision=files.commit,
            tensor=table.name,
            file=f"{quote(table.name, safe='')}.raw",
            dtype=table.dtype,
            shape=table.shape,
            order=table.order,
        )
        write_whole(pin, files.commit.encode())
        if not done.is_complete(store):
            extent = check_complete(files, table), table.byte_count
            _copy_range(files, table.file, *extent, folder / done.file, table.name)
        done.save(folder / record_name)
        return done


def download_whole(repo: str, store: Path, *, revision: str | None = None) -> Path:
    """Bring a model's weights, config and tokenizer into ``store``, and return their folder.

    The folder's name is the commit. No code is fetched.
    """
    with _locked(repo, store, revision) as (client, home, pin, revision):
        if (record := home / revision / "whole.record").is_file():
            names = record.read_text(encoding="utf-8").splitlines()
            if all((record.parent / name).is_file() for name in names):
                return record.parent
        files = _locate(client, revision)
        choices = (list(filter(kind.fullmatch, files.names)) for kind in _WEIGHTS_BY_PREFERENCE)
        if not (weights := next(filter(None, choices), None)):
            raise ConceptAtlasError(
                f"{repo} has no model.safetensors and no pytorch_model.bin, so it cannot run here. "
                "Choose a model that transformers loads."
            )
        folder, names = (
            home / files.commit,
            [*filter(_NEEDED_TO_RUN.fullmatch, files.names), *weights],
        )
        write_whole(pin, files.commit.encode())
        for name in names:
            if not (folder / name).is_file():
                with files.open(name) as stream:
                    size = stream.seek(0, io.SEEK_END)
                _copy_range(files, name, 0, size, folder / name, name)
        write_whole(folder / "whole.record", "\n".join(names).encode())
        return folder


@contextmanager
def _locked(
    repo: str, store: Path, revision: str | None
) -> Iterator[tuple[HubClient, Path, Path, str]]:
    """Yield a client, the repository's folder, the revision's pin, and what that pin names."""
    revision = revision or "main"
    home = store / repo.replace("/", "--")
    pin = home / "pins" / quote(revision, safe="").replace(".", "%2E")
    store.mkdir(parents=True, exist_ok=True)
    # The models of a sweep share one download, and their jobs start together.
    with FileLock(store / f"{home.name}.lock"), closing(HubClient(repo)) as client:
        yield client, home, pin, pin.read_text().strip() if pin.is_file() else revision


class _HubFiles:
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


def _locate(client: HubClient, revision: str) -> _HubFiles:
    """Ask the hub for the revision's files, and fall back on a checkpoint in the cache."""
    cache = _cache_folder(client.repo)
    reference = cache / "refs" / revision
    commit = reference.read_text().strip() if reference.is_file() else revision
    snapshot = cache / "snapshots" / commit
    cached = sorted(file.name for file in snapshot.glob("*")) if COMMIT.fullmatch(commit) else []
    is_usable = all(any(map(kind.fullmatch, cached)) for kind in (WEIGHTS_FILE, VOCABULARY_FILE))
    try:
        return _HubFiles(client, *client.resolve(revision, patient=not is_usable))
    except ConceptAtlasError:
        if not is_usable:
            raise
    logger.info("the hub is not available; using the cached %s at %s", client.repo, commit)
    return _HubFiles(client, commit, cached)


def _copy_descriptions(files: _HubFiles, folder: Path) -> None:
    names = list(filter(DESCRIPTION_FILE.fullmatch, files.names))
    if "tokenizer.json" in names:  # it repeats what the older files say
        names = [name for name in names if name.endswith(".json") and name != "vocab.json"]
    for name in names:
        if (folder / name).is_file():
            continue
        content = b"".join(files.stream(name, 0, MAX_TOKENIZER_BYTES))
        if len(content) == MAX_TOKENIZER_BYTES:
            raise damaged(files, name, f"it reaches the limit of {MAX_TOKENIZER_BYTES:,} bytes")
        write_whole(folder / name, content)


def _copy_range(
    files: _HubFiles, name: str, offset: int, total: int, target: Path, title: str
) -> None:
    """Append to a partial file, which a later run can resume because a commit never changes."""
    logger.info("fetching %s (%.1f MB) at %s", title, total / 1e6, files.commit)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f"{target.name}.part")
    if partial.is_file() and partial.stat().st_size > total:
        partial.unlink()
    reported = time.monotonic()
    with partial.open("ab") as stream:
        for chunk in files.stream(name, offset + stream.tell(), offset + total):
            stream.write(chunk)
            if time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
                logger.info("%.0f%% of %.1f MB", 100 * stream.tell() / total, total / 1e6)
                reported = time.monotonic()
        stream.flush()
        os.fsync(stream.fileno())
    partial.replace(target)
