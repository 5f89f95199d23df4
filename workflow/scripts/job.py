"""What a rule hands to its script. It imports late, since environments differ in what they hold."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from conceptatlas.embeddings.load import Contents
    from conceptatlas.embeddings.table import Embeddings
    from conceptatlas.evaluation.partitions import ClusteredEmbeddings


@dataclass(frozen=True)
class Job:
    wildcards: dict[str, str]
    input: dict[str, str | list[str]]
    output: dict[str, str | list[str]]
    settings: dict[str, Any]
    threads: int
    backend: Any
    uses: list[Any] = field(default_factory=list)  # what this run needs a whole model for
    evidence: dict[str, Any] = field(default_factory=dict)  # the settings of a fit's later proof
    findings: list[str] = field(default_factory=list)  # for the run's last lines, best first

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

    def table(self, name: str) -> Any:
        """Return an input's table, or None if the job has no such input."""
        return next(iter(self.tables(name)), None)

    def tables(self, *names: str) -> list[Any]:
        from conceptatlas.io.tables import read_table

        return [read_table(path) for name in names for path in self.reads_all(name)]

    def embeddings(self) -> "Embeddings":
        from conceptatlas.embeddings.table import open_embeddings

        return open_embeddings(self.reads("vectors"), self.reads("tokens"))

    def contents(self, source: dict[str, Any], download: str = "download") -> "Contents":
        """Read a source. What it needs from the hub is where the input ``download`` says."""
        from conceptatlas.embeddings.downloads import Download
        from conceptatlas.embeddings.load import read_source
        from conceptatlas.embeddings.settings import SourceSettings
        from conceptatlas.io.integrity import require_intact

        store = Path(self.settings["store"])
        for receipt in self.reads_all(download):
            fetched = Download.load(receipt)
            require_intact(store / fetched.folder, fetched.needs, receipt)
        return read_source(SourceSettings.parse(source), store)

    def clustered(self) -> "ClusteredEmbeddings":
        from conceptatlas.evaluation.partitions import ClusteredEmbeddings

        return ClusteredEmbeddings.open(*self.reads_all("model"))

    def write(self, **tables: Any) -> None:
        from conceptatlas.io.tables import write_table

        for name, table in tables.items():
            write_table(table, self.writes(name))

    def write_json(self, name: str, content: Mapping[str, Any]) -> None:
        from conceptatlas.io.files import write_whole

        write_whole(self.writes(name), json.dumps(content).encode())

    def bundle(self) -> None:
        """Pack the figures and tables that this job has written for the explorer."""
        from conceptatlas.explorer.data_files import write_bundle

        write_bundle(self.writes_all("figures"), self.writes_all("tables"), self.writes("bundle"))

    def model_folder(self) -> Path:
        """Return where a whole model is: where its download says, or at its source."""
        from conceptatlas.io.integrity import is_for_running, require_intact

        for receipt in self.reads_all("download"):
            require_intact(folder := Path(receipt.read_text("utf-8")), is_for_running, receipt)
            if not self.reads_all("files"):  # or else it is the base of a local adapter
                return folder
        return Path(self.settings.get("source") or self.settings["model"]).expanduser()

    def model_facts(self) -> dict[str, str | None]:
        return {"source": self.settings["source"], "revision": self.revision()}

    def revision(self) -> str | None:
        """A download's folder is named after its commit."""
        return next(
            (Path(path.read_text("utf-8")).name for path in self.reads_all("download")), None
        )


def _paths(files: str | list[str]) -> list[Path]:
    return [Path(file) for file in ([files] if isinstance(files, str) else files)]
