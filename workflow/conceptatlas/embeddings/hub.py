"""Fetching from the Hugging Face hub: a model's table and tokenizer, or all that it runs on."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.checkpoint import Checkpoint, find_table, shard_index
from conceptatlas.embeddings.downloads import Download, downloaded, record_name
from conceptatlas.embeddings.hub_client import HubClient
from conceptatlas.embeddings.hub_files import (
    HubFiles,
    copy_start,
    copy_tensor,
    copy_whole,
    fetch_descriptions,
    fetch_snapshot,
    locate,
)
from conceptatlas.embeddings.layout import (
    ADAPTER_WEIGHTS,
    DESCRIPTION_FILE,
    GENERATION_FILE,
    NEEDED_TO_RUN,
    weight_files,
)
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.embeddings.sources import base_of, hub_source, source_kind
from conceptatlas.embeddings.store import WHOLE_RECORD, downloaded_whole, places
from conceptatlas.embeddings.tensors import StoredTensor
from conceptatlas.io.files import write_record
from conceptatlas.io.integrity import discard_damaged, is_for_running
from conceptatlas.io.limits import MAX_HEADER_BYTES
from conceptatlas.io.text_files import read_json_object

if TYPE_CHECKING:
    from conceptatlas.embeddings.gguf_files import Header

logger = logging.getLogger(__name__)

Check = Callable[[Path], object]

_RUNNABLE = ("model.safetensors", "pytorch_model.bin")
_FIRST_HEADER_BYTES = 2**18


def download(source: SourceSettings, store: Path) -> Download:
    """Bring a model's table and tokenizer into ``store``, unless they are there already."""
    with _locked(source, store) as (client, home, pin, pinned):
        done = downloaded(source, store)
        if done and not discard_damaged(store / done.folder, done.needs):
            logger.info("%s at %s is already downloaded", source.source, done.revision)
        else:
            files = locate(client, pinned, source, home / "listings")
            folder = home / files.commit
            discard_damaged(folder, DESCRIPTION_FILE.fullmatch)
            write_record(pin, files.commit.encode())
            done = _fetch_table(files, source, folder, store)
            done.save(folder / record_name(source))
    adapter = source.model_copy(update={"source": str(store / done.folder), "subfolder": None})
    if not done.file and (base := hub_source(adapter)):
        download(base, store)
    return done


def _fetch_table(files: HubFiles, source: SourceSettings, folder: Path, store: Path) -> Download:
    place = folder.relative_to(store).as_posix()
    if files.gguf:
        from conceptatlas.embeddings.gguf_files import find_gguf_table

        headers = [
            _gguf_header(files, name, folder / f"header-{part}.raw")
            for part, name in enumerate(files.gguf)
        ]
        table = find_gguf_table(headers, source)
    else:
        described = _description_files(files.names)
        if source.table == "output" and GENERATION_FILE in files.names:
            described.append(GENERATION_FILE)  # it names the tokens that end an answer
        copy_whole(files, described, folder, fetch_descriptions)
        if adapter := [name for name in ADAPTER_WEIGHTS if name in files.names][:1]:
            names = adapter + (_weights_to_run(files) if weight_files(files.names) else [])
            copy_whole(files, names, folder, fetch_snapshot)
            return Download(place, files.commit)
        config = read_json_object(folder / "config.json")
        table = find_table(Checkpoint(files), config, tensor=source.tensor, side=source.table)
    done = Download.of(place, files.commit, table)
    remote: list[StoredTensor] = [table, *table.companions.values()]
    for tensor, local in zip(remote, done.tensors, strict=True):
        if local.file in done.lacks(store):
            copy_tensor(files, tensor, folder / local.file)
    return done


def _gguf_header(files: HubFiles, name: str, target: Path) -> "Header":
    """A header does not say how long it is, so ever more of the file is tried."""
    from conceptatlas.embeddings.gguf_files import CutShort, Header

    size = _FIRST_HEADER_BYTES
    while size < min(files.size(name), MAX_HEADER_BYTES):
        with suppress(CutShort):
            return Header(copy_start(files, name, size, target), name)
        size *= 8
    return Header(copy_start(files, name, min(files.size(name), MAX_HEADER_BYTES), target), name)


def download_whole(source: SourceSettings, store: Path, check: Check = lambda _: None) -> Path:
    """Bring a model's weights, config and tokenizer into ``store``, and return their folder.

    The folder's name is the commit. No code is fetched. ``check`` is given the folder before any
    weight is in it.
    """
    with _locked(source, store) as (client, home, pin, revision):
        discard_damaged(home / revision, is_for_running)
        if not (folder := downloaded_whole(source, store)):
            files = locate(client, revision, source, home / "listings")
            folder, names = home / files.commit, [*filter(NEEDED_TO_RUN.fullmatch, files.names)]
            names = [*dict.fromkeys(names + files.companions())]
            weights = [name for name in ADAPTER_WEIGHTS if name in files.names][:1]
            weights += [] if weights and not weight_files(files.names) else _weights_to_run(files)
            write_record(pin, files.commit.encode())
            copy_whole(files, names, folder, fetch_descriptions)
            if "config.json" in names:
                check(folder)
            copy_whole(files, weights, folder, fetch_snapshot)
            write_record(folder / WHOLE_RECORD, "\n".join(names + weights).encode())
    if (base := base_of(folder)) and source_kind(base.source) == "hub":
        download_whole(base, store)
    return folder


def weights_size(source: SourceSettings) -> int:
    """Return how many bytes of weights `download_whole` would fetch."""
    with closing(HubClient(source.source)) as client:
        files = locate(client, source.revision or "main", source)
        return sum(map(files.size, _weights_to_run(files))) if weight_files(files.names) else 0


def _weights_to_run(files: HubFiles) -> list[str]:
    chosen = weight_files(files.names)
    if files.gguf or not chosen or chosen[0].removesuffix(".index.json") not in _RUNNABLE:
        raise ConceptAtlasError(
            f"{files} has no model.safetensors and no pytorch_model.bin, so it cannot run here. "
            "Choose the release of it that transformers loads."
        )
    shards = {*shard_index(files, chosen[0]).values()} if chosen[0].endswith(".json") else set()
    if missing := shards - {*files.names}:
        raise ConceptAtlasError(
            f"{chosen[0]} of {files} names {min(missing)}, which is not there. Set 'revision' to "
            "one in which the index fits the shards."
        )
    return [*chosen, *sorted(shards)]


def _description_files(names: list[str]) -> list[str]:
    names = list(filter(DESCRIPTION_FILE.fullmatch, names))
    if "tokenizer.json" in names:  # it has all that the other vocabulary files hold
        return [
            name
            for name in names
            if name.endswith((".json", ".jinja")) and name not in ("vocab.json", "tekken.json")
        ]
    return names


@contextmanager
def _locked(source: SourceSettings, store: Path) -> Iterator[tuple[HubClient, Path, Path, str]]:
    store.mkdir(parents=True, exist_ok=True)
    # The models of a sweep share one download, and their jobs start together.
    with FileLock(f"{places(source, store)[0]}.lock"), closing(HubClient(source.source)) as client:
        yield client, *places(source, store)
