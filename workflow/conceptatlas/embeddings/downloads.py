"""A downloaded table and tokenizer on disk. Reading them needs no network and no hub client."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from conceptatlas.embeddings.sources import DESCRIPTION_FILE
from conceptatlas.embeddings.tensors import StoredTensor
from conceptatlas.io.files import write_whole
from conceptatlas.io.text_files import read_json_object


@dataclass(frozen=True)
class Download:
    """What was fetched for one model. ``folder`` is relative to the store of downloads."""

    folder: str
    revision: str
    tensor: str
    file: str
    dtype: str
    shape: tuple[int, ...]
    order: str | None

    @property
    def table(self) -> StoredTensor:
        shape = tuple(self.shape)
        return StoredTensor(self.tensor, self.file, self.dtype, shape, lambda: 0, self.order)

    def needs(self, name: str) -> bool:
        return name == self.file or bool(DESCRIPTION_FILE.fullmatch(name))

    def is_complete(self, store: Path) -> bool:
        path = store / self.folder / self.file
        return path.is_file() and path.stat().st_size == self.table.byte_count

    def save(self, path: Path) -> None:
        write_whole(path, json.dumps(asdict(self), indent=2).encode())

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**read_json_object(path))
