"""What a rule hands to its script."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Job:
    wildcards: dict[str, str]
    input: dict[str, str | list[str]]
    output: dict[str, str | list[str]]
    settings: dict[str, Any]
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
        if "download" in self.input:
            return Path(self.reads("download").read_text(encoding="utf-8"))
        return Path(source).expanduser()

    def writes_all(self, name: str) -> list[Path]:
        return _paths(self.output[name])


def _paths(files: str | list[str]) -> list[Path]:
    return [Path(file) for file in ([files] if isinstance(files, str) else files)]
