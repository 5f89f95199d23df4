"""What a rule hands to its script. It imports late, since environments differ in what they hold."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from conceptatlas.embeddings.sources import HUB_STORE, local_path
from conceptatlas.io.files import write_whole
from conceptatlas.io.integrity import is_for_running, require_intact
from conceptatlas.pipeline.outputs import give_manifest
from conceptatlas.pipeline.stamps import Task

if TYPE_CHECKING:
    from conceptatlas.embeddings.load import Contents
    from conceptatlas.embeddings.settings import SourceSettings
    from conceptatlas.embeddings.table import Embeddings
    from conceptatlas.evaluation.partitions import ClusteredEmbeddings
    from conceptatlas.explorer.run import Entry

STORE = Path(HUB_STORE)


@dataclass
class Job:
    task: Task
    hints: dict[str, Any]
    input: dict[str, str | list[str]]
    output: dict[str, str | list[str]]
    threads: int
    findings: list[str] = field(default_factory=list)  # for the user to read, best first
    demonstrates: str | None = None  # the target, if those rest on samples that are no evidence

    @property
    def wildcards(self) -> dict[str, str]:
        return self.task.wildcards

    @property
    def settings(self) -> dict[str, Any]:
        return self.task.settings

    def reads(self, name: str) -> Path:
        (path,) = self.reads_all(name)
        return path

    def writes(self, name: str) -> Path:
        (path,) = self.writes_all(name)
        return path

    def reads_all(self, name: str) -> list[Path]:
        return _paths(self.input.get(name, []))

    def writes_all(self, name: str) -> list[Path]:
        return _paths(self.output[name])

    def fills(self, folder: Path) -> Path:
        """Return a folder that the job writes as a whole, ready for `written_folder`."""
        give_manifest(folder, Path(self.task.root))
        return folder

    def table(self, name: str) -> Any:
        """Return an input's table, or None if the job has no such input."""
        return next(iter(self.tables(name)), None)

    def tables(self, *names: str) -> list[Any]:
        from conceptatlas.io.tables import read_table

        return [read_table(path) for name in names for path in self.reads_all(name)]

    def embeddings(self) -> "Embeddings":
        from conceptatlas.embeddings.table import open_embeddings

        return open_embeddings(self.reads("vectors"), self.reads("tokens"))

    def contents(self, source: "SourceSettings") -> "Contents":
        """Read a source. What it needs from the hub is where the input ``download`` says."""
        from conceptatlas.embeddings.downloads import Download
        from conceptatlas.embeddings.load import read_source

        for record in self.reads_all("download"):
            fetched = Download.load(record)
            require_intact(STORE / fetched.folder, fetched.needs, record)
        return read_source(source, STORE)

    def clustered(self) -> "ClusteredEmbeddings":
        from conceptatlas.evaluation.partitions import ClusteredEmbeddings

        return ClusteredEmbeddings.open(*self.reads_all("model"))

    def write(self, **tables: Any) -> None:
        from conceptatlas.io.tables import write_table

        for name, table in tables.items():
            write_table(table, self.writes(name))

    def write_json(self, name: str, content: Mapping[str, Any]) -> None:
        write_whole(self.writes(name), json.dumps(content).encode())

    def publish(self, entry: "Entry") -> None:
        """Write a model's or a study's part of the report."""
        from conceptatlas.explorer.data_files import write_data

        if entry.data:
            write_data(entry.data, self.writes("page_data"))
        self.write_json("page_summary", entry.summary)
        entry.publish(self.writes_all("figures"), self.writes_all("tables"), self.writes("bundle"))

    def model_folder(self) -> Path:
        """Return where a whole model is: at its source, or where its download says."""
        source = local_path(self.settings.get("source") or self.settings["model"])
        for record in self.reads_all("download"):
            folder = Path(record.read_text("utf-8"))
            require_intact(folder, is_for_running, record)
            if not source.is_dir():  # or else the download is the base of a local adapter
                return folder
        return source

    def model_facts(self) -> dict[str, str | None]:
        return {"source": self.settings["source"], "revision": self.revision()}

    def revision(self) -> str | None:
        """A download's folder is named after its commit."""
        folders = (Path(record.read_text("utf-8")) for record in self.reads_all("download"))
        return next((folder.name for folder in folders), None)


def _paths(files: str | list[str]) -> list[Path]:
    return [Path(file) for file in ([files] if isinstance(files, str) else files)]
