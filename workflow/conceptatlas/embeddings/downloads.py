"""Downloaded models on disk. Reading them needs no network and no hub client.

The store holds ``OWNER--NAME/pins/REVISION``, the commit that a revision stood for when it was
first fetched, and ``OWNER--NAME/COMMIT/``, the files. Once both exist, no request is made.
"""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from conceptatlas.embeddings.layout import ADAPTER_WEIGHTS, DESCRIPTION_FILE
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.embeddings.tensors import StoredTensor
from conceptatlas.io.files import write_record
from conceptatlas.io.text_files import read_json_object

# A record's number rises when more files are fetched, so that an earlier download gets them too.
GGUF_HEADER, WHOLE_RECORD = "header-0.raw", "whole-2.record"


@dataclass(frozen=True)
class Download:
    """What was fetched for one model. ``folder`` is relative to the store of downloads.

    An adapter comes whole, and has no ``file`` that was cut out of it.
    """

    folder: str
    revision: str
    tensor: str = ""
    file: str = ""
    dtype: str = ""
    shape: tuple[int, ...] = (0, 0)
    order: str | None = None
    packed_bytes: int | None = None
    companions: dict[str, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, folder: str, revision: str, table: StoredTensor, role: str = "") -> Self:
        file = f"{quote(table.name + role, safe='')}.raw"
        companions = {
            own: asdict(cls.of(folder, revision, part, f"@{own}"))
            for own, part in table.companions.items()
        }
        stored = table.dtype, table.shape, table.order, table.packed_bytes
        return cls(folder, revision, table.name, file, *stored, companions)

    @property
    def table(self) -> StoredTensor:
        table = StoredTensor(
            self.tensor, self.file, self.dtype, tuple(self.shape), lambda: 0, self.order
        )
        companions = {role: Download(**own).table for role, own in self.companions.items()}
        return replace(table, packed_bytes=self.packed_bytes, companions=companions)

    @property
    def tensors(self) -> list[StoredTensor]:
        return [self.table, *self.table.companions.values()] if self.file else []

    def needs(self, name: str) -> bool:
        own = {GGUF_HEADER, *ADAPTER_WEIGHTS, *(tensor.file for tensor in self.tensors)}
        return name in own or bool(DESCRIPTION_FILE.fullmatch(name))

    def lacks(self, store: Path) -> set[str]:
        paths = {
            tensor.file: (store / self.folder / tensor.file, tensor) for tensor in self.tensors
        }
        return {
            name
            for name, (path, tensor) in paths.items()
            if not (path.is_file() and path.stat().st_size == tensor.byte_count)
        }

    def save(self, path: Path) -> None:
        write_record(path, json.dumps(asdict(self), indent=2).encode())

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**read_json_object(path))


def default_store() -> Path:
    """Return the store for downloads made outside a workflow; it follows ``HF_HOME``."""
    from huggingface_hub import constants

    return Path(constants.HF_ASSETS_CACHE) / "conceptatlas"


def downloaded(source: SourceSettings, store: Path) -> Download | None:
    """Return the table that has been fetched already."""
    home, _, pinned = places(source, store)
    if not (record := home / pinned / record_name(source)).is_file():
        return None
    done = Download.load(record)
    return None if done.lacks(store) else done


def downloaded_whole(source: SourceSettings, store: Path) -> Path | None:
    home, _, pinned = places(source, store)
    if not (record := home / pinned / WHOLE_RECORD).is_file():
        return None
    names = record.read_text(encoding="utf-8").splitlines()
    return record.parent if all((record.parent / name).is_file() for name in names) else None


def places(source: SourceSettings, store: Path) -> tuple[Path, Path, str]:
    """Return the model's folder, the revision's pin, and what that pin names."""
    revision, part = source.revision or "main", source.subfolder or source.gguf_file
    home = store / (source.source.replace("/", "--") + (f"@{quote(part, safe='')}" if part else ""))
    pin = home / "pins" / quote(revision, safe="").replace(".", "%2E")
    return home, pin, pin.read_text().strip() if pin.is_file() else revision


def record_name(source: SourceSettings) -> str:
    side = "@output-2" * (source.table == "output")
    return f"table-{quote(source.tensor or '', safe='')}{side}.record"
