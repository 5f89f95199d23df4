"""Whether a job's results are current, by the receipt that it left beside them.

A receipt holds the step's version, the settings, and the checksum of every file read and written.
Dates play no part, so results can be copied, restored or touched, and still follow their sources.
"""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.saved_models import RECORD, files_at_stake
from conceptatlas.io.files import DRAFT, delete, remove_scratch, write_manifest, write_record
from conceptatlas.io.hashes import sha256_of
from conceptatlas.io.ownership import (
    MANIFEST,
    files_under,
    is_bookkeeping,
    is_empty,
    is_our_table,
    manifest_of,
    unchanged,
)
from conceptatlas.pipeline.steps import STEPS, Step

RECEIPTS, LOGS, _CHECKSUMS = map(Path, ("results/receipts", "results/logs", "resources/checksums"))
ASIDE = Path(".snakemake/conceptatlas-aside")
ONLY_CHECKED = "evidence"
"""An input that a job only checks before its work. No result depends on it."""
_TIMESTAMP = ".snakemake_timestamp"
_REMEMBERED_FROM_BYTES = 2**20
_COARSEST_CLOCK_SECONDS = 2

Checksums = dict[str, str | None]


@dataclass
class PlannedJob:
    log: Path
    wildcards: dict[str, str]
    inputs: list[str]
    outputs: list[str]
    settings: Any
    findings: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.log.relative_to(LOGS).as_posix().removesuffix(".log")

    @property
    def rule(self) -> str:
        return self.name.partition("/")[0]

    @property
    def step(self) -> Step:
        return STEPS[self.rule]

    @property
    def receipt(self) -> Path:
        return RECEIPTS / f"{self.name}.json"

    @property
    def model_folder(self) -> Path | None:
        """Where the job saves a model. Snakemake knows only its record, and so deletes no more."""
        return next((Path(path).parent for path in self.outputs if path.endswith(RECORD)), None)

    def foreign_files(self) -> list[Path]:
        """Return the files that running this job would replace, and that are not its own."""
        receipt = read_json(self.receipt)
        if folder := self.model_folder:
            saved = _written_into(folder, receipt)
            at_stake = filter(os.path.lexists, files_at_stake(folder, saved))
            return [file for file in at_stake if not unchanged(saved)(file)]
        outputs = [*map(Path, self.outputs)]
        # A job that was killed has a log but no receipt, and a copy of results may have neither.
        has_run = self.log.exists() or any(map(is_our_table, outputs))
        found = []
        for output in outputs:
            if output.is_dir():
                found += _added_to(output, _written_into(output, receipt))
            elif not (has_run or str(output) in receipt.get("outputs", ()) or is_empty(output)):
                found.append(output)
        return found

    def list_saved_files(self) -> None:
        """Give a saved model the manifest that its job needs, if only the receipt has its files."""
        if (folder := self.model_folder) and folder.is_dir() and not manifest_of(folder):
            write_manifest(folder, _written_into(folder, read_json(self.receipt)))

    def write_receipt(self, read: Checksums) -> None:
        """``read`` has the inputs as they were at the start. What it no longer makes is removed."""
        earlier = read_json(self.receipt)
        _discard(set(earlier.get("outputs", ())) - {*self.outputs, str(self.model_folder)}, earlier)
        files = {"read": read, "written": checksums(self.outputs), "outputs": self.outputs}
        content = self._task() | files | {"wildcards": self.wildcards, "findings": self.findings}
        write_record(self.receipt, json.dumps(content, sort_keys=True).encode())

    def set_aside(self) -> None:
        """Keep the results of a job that is due only because one before it is."""
        with suppress(OSError):  # a file is gone, or the file system has no hard links
            for number, path in enumerate(sorted(read_json(self.receipt).get("written", ()))):
                (ASIDE / self.name).mkdir(parents=True, exist_ok=True)
                (ASIDE / self.name / str(number)).hardlink_to(path)

    def restore(self, read: Checksums) -> bool:
        """Put back what was set aside, if the jobs before have written the same as last time."""
        receipt, aside = read_json(self.receipt), ASIDE / self.name
        written = sorted(receipt.get("written", {}).items())
        files = [aside / str(number) for number in range(len(written))]
        is_same = (
            aside.is_dir()
            and receipt.get("read") == read
            and all(receipt.get(key) == value for key, value in self._task().items())
            and [file.is_file() and sha256_of(file) for file in files]
            == [own for _, own in written]
        )
        for file, (path, _) in zip(files, written, strict=True) if is_same else ():
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(file, path)
        remove_scratch(aside)
        return is_same

    def outdated(self, receipt: dict[str, Any], promised: Checksums) -> str | None:
        """Say why the job must run again. ``promised`` has what the jobs before it wrote."""
        for key, value in self._task().items():
            if receipt.get(key) != value:
                return f"its {key} changed"
        if set(self.outputs) != set(receipt["outputs"]):
            return "it has other files to write"
        for path, checksum in receipt["read"].items():
            if checksum != (promised[path] if path in promised else checksum_of(path)):
                return f"{path} changed"
        for path, checksum in receipt["written"].items():
            found = checksum_of(path)
            if found != checksum and (found or is_result(path)):
                return f"{path} is {'not as it was written' if found else 'missing'}"
        for file in manifest_of(self.model_folder) if self.model_folder else ():
            if not file.exists():
                return f"{file} is missing"
        return None

    def _task(self) -> dict[str, Any]:
        return {
            "version": self.step.version,
            "settings": self.settings,
            "inputs": sorted(self.inputs),
        }


def is_result(path: str) -> bool:
    """Any other file may be deleted, and is made again only when a job needs it."""
    return path.startswith("results/") and "/work/" not in path


def remove_leftovers(
    targets: set[str], jobs: Sequence[PlannedJob], due: Sequence[PlannedJob]
) -> None:
    """Remove what the ``targets`` no longer make, where it would pass for part of their results.

    That is a page or summary, or the outdated file of an option that is now off. All else of a
    model, experiment, study or edit that has left the config stays.
    """
    planned = {job.receipt for job in jobs}
    rewritten = {path for job in due for path in job.outputs}
    in_use = {wildcard for job in jobs for wildcard in job.wildcards.items()}
    for path in set(RECEIPTS.rglob("*.json")) - planned:
        step = STEPS.get(path.relative_to(RECEIPTS).parts[0].removesuffix(".json"))
        if not (step and step.target in targets and (receipt := read_json(path))):
            continue
        results, wildcards = [*filter(is_result, receipt["outputs"])], receipt["wildcards"]
        is_outdated = in_use.issuperset(wildcards.items()) and any(
            file in rewritten or checksum_of(file) not in (None, checksum)
            for file, checksum in receipt["read"].items()
        )
        if results and (is_outdated or not wildcards or results[0].startswith("results/report/")):
            _discard(results, receipt)
            delete([path], is_bookkeeping)


def checksums(paths: Iterable[str]) -> Checksums:
    return {file: checksum_of(file) for path in paths for file in files_in(path)}


def files_in(path: str) -> Iterator[str]:
    inside = (file for file in sorted(Path(path).rglob("[!.]*")) if file.is_file())
    return map(str, inside if Path(path).is_dir() else [path])


def checksum_of(file: str) -> str | None:
    """A large file is read again only once its status has changed, which no copy can prevent."""
    if not (path := Path(file)).is_file():
        return None
    if (status := path.stat()).st_size < _REMEMBERED_FROM_BYTES:
        return sha256_of(path)
    stamp = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    memo = _CHECKSUMS / hashlib.sha256(file.encode()).hexdigest()
    if known := read_json(memo).get(stamp):
        return known
    is_settled, found = time.time() - status.st_ctime > _COARSEST_CLOCK_SECONDS, sha256_of(path)
    if is_settled:
        with suppress(ConceptAtlasError):
            write_record(memo, json.dumps({stamp: found}).encode())
    return found


def read_json(path: Path) -> dict[str, Any]:
    """Return a small record, or nothing if it is missing or broken."""
    with suppress(OSError, TypeError, ValueError):
        return dict(json.loads(path.read_bytes()))
    return {}


def _written_into(folder: Path, receipt: dict[str, Any]) -> dict[Path, str]:
    written = {Path(path): checksum for path, checksum in receipt.get("written", {}).items()}
    inside = {file: checksum for file, checksum in written.items() if folder in file.parents}
    return manifest_of(folder) or inside


def _added_to(folder: Path, written: dict[Path, str]) -> list[Path]:
    return [
        file
        for file in files_under(folder)
        if file not in written
        and file.name not in (MANIFEST, _TIMESTAMP)
        and not DRAFT.fullmatch(file.relative_to(folder).parts[0])
    ]


def _discard(outputs: Iterable[str], receipt: dict[str, Any]) -> None:
    """Delete what the job wrote there. A saved model that someone has changed stays whole."""
    for output in map(Path, outputs):
        folder = output.parent if output.name == RECORD else output
        written = _written_into(folder, receipt) if folder.is_dir() else {}
        files = [*written, folder / MANIFEST, folder / _TIMESTAMP] if written else [output]
        present = [*filter(Path.exists, written)]
        is_changed = folder / RECORD in written and not all(map(unchanged(written), present))
        # A receipt can come from someone else, and must not reach outside the results.
        is_inside = all(file.parts[0] == "results" and ".." not in file.parts for file in files)
        if is_inside and not is_changed:
            with suppress(ConceptAtlasError):
                delete(files, is_bookkeeping)
