"""What a rule hands to its script. This is imported before the library can be."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Job:
    wildcards: dict[str, str]
    input: dict[str, str | list[str]]
    output: dict[str, str | list[str]]
    settings: dict[str, Any]
    code: str
    threads: int
    backend: Any

    def reads(self, name: str) -> Path:
        (path,) = self.reads_all(name)
        return path

    def writes(self, name: str) -> Path:
        (path,) = self.writes_all(name)
        return path

    def reads_all(self, name: str) -> list[Path]:
        return _paths(self.input.get(name, []))

    def model_folder(self, source: str) -> Path:
        """Return where a whole model is: where its download says, or at ``source``."""
        from conceptatlas.embeddings.integrity import is_for_running, require_intact

        if "download" not in self.input:
            return Path(source).expanduser()
        folder = Path(self.reads("download").read_text(encoding="utf-8"))
        require_intact(folder, is_for_running, self.reads("download"))
        return folder

    def model_facts(self, source: str) -> dict[str, str | None]:
        """Say which model ran. A download's folder is named after its commit."""
        is_downloaded = "download" in self.input
        folder = Path(self.reads("download").read_text("utf-8")) if is_downloaded else None
        return {"source": source, "revision": folder.name if folder else None}

    def write_counts(self, **counts: int) -> None:
        """Write down the sizes from which later jobs' memory and time follow."""
        from conceptatlas.files import write_whole

        write_whole(self.writes("counts"), json.dumps(counts).encode())

    def writes_all(self, name: str) -> list[Path]:
        return _paths(self.output[name])


def _paths(files: str | list[str]) -> list[Path]:
    return [Path(file) for file in ([files] if isinstance(files, str) else files)]
