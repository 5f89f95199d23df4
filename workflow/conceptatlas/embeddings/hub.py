"""Fetching from the Hugging Face hub: only a model's table and tokenizer, or all that it runs on.

The store holds ``OWNER--NAME/pins/REVISION``, the commit that a revision stood for when it was
first fetched, and ``OWNER--NAME/COMMIT/``, the files. Once both exist, no request is made.
"""

import logging
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock
from huggingface_hub import constants

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.checkpoint import find_table
from conceptatlas.embeddings.downloads import Download
from conceptatlas.embeddings.hub_client import HubClient
from conceptatlas.embeddings.hub_files import (
    copy_tensor,
    copy_whole,
    fetch_descriptions,
    fetch_snapshot,
    locate,
)
from conceptatlas.embeddings.sources import DESCRIPTION_FILE, NEEDED_TO_RUN
from conceptatlas.io.files import write_whole
from conceptatlas.io.integrity import discard_damaged, is_for_running
from conceptatlas.io.text_files import read_json_object

logger = logging.getLogger(__name__)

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
    with _locked(repo, store, revision) as (client, home, pin, pinned):
        done = downloaded(repo, store, revision, tensor)
        if done and not discard_damaged(store / done.folder, done.needs):
            logger.info("%s at %s is already downloaded", repo, done.revision)
            return done
        files = locate(client, pinned)
        folder = home / files.commit
        discard_damaged(folder, DESCRIPTION_FILE.fullmatch)
        copy_whole(files, _description_files(files.names), folder, fetch_descriptions)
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
            copy_tensor(files, table, folder / done.file)
        done.save(folder / _record_name(tensor))
        return done


def downloaded(repo: str, store: Path, revision: str | None, tensor: str | None) -> Download | None:
    """Return what `download` has fetched already, without a request."""
    home, _, pinned = _places(repo, store, revision)
    if not (record := home / pinned / _record_name(tensor)).is_file():
        return None
    done = Download.load(record)
    return done if done.is_complete(store) else None


def download_whole(repo: str, store: Path, *, revision: str | None = None) -> Path:
    """Bring a model's weights, config and tokenizer into ``store``, and return their folder.

    The folder's name is the commit. No code is fetched.
    """
    with _locked(repo, store, revision) as (client, home, pin, revision):
        if (record := home / revision / "whole.record").is_file():
            names = record.read_text(encoding="utf-8").splitlines()
            discard_damaged(record.parent, is_for_running)
            if all((record.parent / name).is_file() for name in names):
                return record.parent
        files = locate(client, revision)
        choices = (list(filter(kind.fullmatch, files.names)) for kind in _WEIGHTS_BY_PREFERENCE)
        if not (weights := next(filter(None, choices), None)):
            raise ConceptAtlasError(
                f"{repo} has no model.safetensors and no pytorch_model.bin, so it cannot run here. "
                "Choose a model that transformers loads."
            )
        folder = home / files.commit
        names = [*filter(NEEDED_TO_RUN.fullmatch, files.names), *weights]
        write_whole(pin, files.commit.encode())
        copy_whole(files, names, folder, fetch_snapshot)
        write_whole(folder / "whole.record", "\n".join(names).encode())
        return folder


def _description_files(names: list[str]) -> list[str]:
    names = list(filter(DESCRIPTION_FILE.fullmatch, names))
    if "tokenizer.json" in names:  # it repeats what the older files say
        return [name for name in names if name.endswith(".json") and name != "vocab.json"]
    return names


@contextmanager
def _locked(
    repo: str, store: Path, revision: str | None
) -> Iterator[tuple[HubClient, Path, Path, str]]:
    store.mkdir(parents=True, exist_ok=True)
    # The models of a sweep share one download, and their jobs start together.
    with FileLock(f"{_places(repo, store, revision)[0]}.lock"), closing(HubClient(repo)) as client:
        yield client, *_places(repo, store, revision)


def _places(repo: str, store: Path, revision: str | None) -> tuple[Path, Path, str]:
    """Return the repository's folder, the revision's pin, and what that pin names."""
    revision = revision or "main"
    home = store / repo.replace("/", "--")
    pin = home / "pins" / quote(revision, safe="").replace(".", "%2E")
    return home, pin, pin.read_text().strip() if pin.is_file() else revision


def _record_name(tensor: str | None) -> str:
    return f"table-{quote(tensor or '', safe='')}.record"
