"""A downloaded table on disk. Reading it needs no network and no hub client."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from conceptatlas.embeddings.layout import ADAPTER_WEIGHTS, DESCRIPTION_FILE
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.embeddings.store import places
from conceptatlas.embeddings.tensors import StoredTensor
from conceptatlas.io.files import write_record
from conceptatlas.io.text_files import read_json_object

GGUF_HEADER = "header-0.raw"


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
            part_role: asdict(cls.of(folder, revision, part, f"@{part_role}"))
            for part_role, part in table.companions.items()
        }
        stored = table.dtype, table.shape, table.order, table.packed_bytes
        return cls(folder, revision, table.name, file, *stored, companions)

    @property
    def table(self) -> StoredTensor:
        table = StoredTensor(
            self.tensor, self.file, self.dtype, tuple(self.shape), lambda: 0, self.order
        )
        companions = {role: Download(**record).table for role, record in self.companions.items()}
        return replace(table, packed_bytes=self.packed_bytes, companions=companions)

    @property
    def tensors(self) -> list[StoredTensor]:
        return [self.table, *self.table.companions.values()] if self.file else []

    def needs(self, name: str) -> bool:
        needed = {GGUF_HEADER, *ADAPTER_WEIGHTS, *(tensor.file for tensor in self.tensors)}
        return name in needed or bool(DESCRIPTION_FILE.fullmatch(name))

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


def downloaded(source: SourceSettings, store: Path) -> Download | None:
    """Return the table that has been fetched already."""
    home, _, pinned = places(source, store)
    if not (record := home / pinned / record_name(source)).is_file():
        return None
    done = Download.load(record)
    return None if done.lacks(store) else done


def record_name(source: SourceSettings) -> str:
    side = "@output-2" * (source.table == "output")
    return f"table-{quote(source.tensor or '', safe='')}{side}.record"
