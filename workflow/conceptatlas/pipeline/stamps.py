"""Showing Snakemake the changes that it cannot see: settings, versions, and a source's content.

A job leaves a stamp among the results, which says what it ran with. It also has one more input, its
trigger. While the stamp fits the config, the trigger has the stamp's date, and so is older than the
job's outputs. Otherwise the trigger is written anew, and Snakemake's own rule runs the job.
"""

import hashlib
import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.files import write_record
from conceptatlas.io.hashes import sha256_of
from conceptatlas.io.ownership import manifest_of, read_record
from conceptatlas.pipeline.steps import STEPS

STAMPS = Path("results/stamps")
# A dry run writes here too. Nothing in this folder has to be kept.
_SCRATCH = Path(".snakemake/conceptatlas")
_CACHED_FROM_BYTES = 2**20
_COARSEST_CLOCK_SECONDS = 2


@dataclass(frozen=True)
class Task:
    """What one job is to do. Paths are as the job sees them."""

    rule: str
    wildcards: dict[str, str]
    settings: dict[str, Any]
    sources: list[str]  # the files that it reads, and that no job of this workflow writes
    outputs: list[str]
    root: str  # the folder that holds results/, which is not "." for a module with a prefix

    @property
    def name(self) -> str:
        values = (value.removeprefix("-") for value in self.wildcards.values() if value)
        return "/".join([self.rule, *values])

    @property
    def stamp_file(self) -> Path:
        return self.root / STAMPS / f"{self.name}.json"

    def stamp(self) -> dict[str, Any]:
        """Return the stamp of the job's last run, or nothing if it has had none."""
        return read_record(self.stamp_file)

    def causes(self) -> dict[str, Any]:
        """Return all that the job's results depend on, beside the outputs of other jobs."""
        return {
            "version": STEPS[self.rule].version,
            "settings": self.settings,
            "sources": {path: checksum_of(Path(path)) for path in self.sources},
        }

    def why_outdated(self) -> str | None:
        """Say how the job's stamp no longer fits. A job without a stamp has no reason to give."""
        if not (stamp := self.stamp()):
            return None
        return _difference(stamp, self.causes()) or self._lost_file()

    def _lost_file(self) -> str | None:
        """One output can stand for a whole folder, whose other files Snakemake does not know."""
        outputs = {*map(Path, self.outputs)}
        for listed in map(manifest_of, {output.parent for output in outputs}):
            if not outputs.isdisjoint(listed):
                for file in listed.keys() - outputs:
                    if not file.exists():
                        return f"{file} is missing"
        return None

    def leave_stamp(self, **content: Any) -> None:
        about = {"wildcards": self.wildcards, "outputs": self.outputs}
        write_record(self.stamp_file, json.dumps(about | content, sort_keys=True).encode())


def _difference(stamp: dict[str, Any], causes: dict[str, Any]) -> str | None:
    if "version" not in stamp:
        return "its last run did not end"
    for key in ("version", "settings"):
        if stamp[key] != causes[key]:
            return f"its {key} changed"
    if stamp["sources"].keys() != causes["sources"].keys():
        return "it has other files to read"
    for path, checksum in causes["sources"].items():
        # Only a download can be missing here, and it may be deleted once it has been read.
        if checksum not in (None, stamp["sources"][path]):
            return f"{path} changed"
    return None


def set_trigger(task: Task) -> tuple[Path, str | None]:
    """Return the job's trigger, and the reason if its stamp no longer fits."""
    # Snakemake lists a folder only once, so it would miss a trigger that joined another one later.
    place = Path(_digest(task.root)[:8] if task.root != "." else "", task.name)
    trigger = _SCRATCH / "triggers" / place / "trigger"
    trigger.parent.mkdir(parents=True, exist_ok=True)
    stamp, reason = task.stamp(), task.why_outdated()
    if stamp and not reason:
        trigger.write_text("current")
        ended = task.stamp_file.stat().st_mtime_ns
        os.utime(trigger, ns=(ended, ended))
        return trigger, None
    digest = _digest(json.dumps(task.causes(), sort_keys=True))
    # Results that have no stamp keep their first trigger, so that `--touch` can vouch for them.
    if stamp or not (trigger.is_file() and trigger.read_text().startswith(digest)):
        # Snakemake overlooks a newer input whose content is the same, so the time goes into it.
        trigger.write_text(f"{digest} {time.time_ns()}")
    return trigger, reason


def checksum_of(file: Path) -> str | None:
    """A large file is read again only once its status has changed, which no copy can prevent."""
    if not file.is_file():
        return None
    status = file.stat()
    if status.st_size < _CACHED_FROM_BYTES:
        return sha256_of(file)
    identity = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    cache = _SCRATCH / "checksums" / _digest(str(file))
    if cached := read_record(cache).get(identity):
        return cached
    # A file that was written just now could change again without getting another date.
    is_settled = time.time() - status.st_ctime > _COARSEST_CLOCK_SECONDS
    checksum = sha256_of(file)
    if is_settled:
        with suppress(ConceptAtlasError):
            write_record(cache, json.dumps({identity: checksum}).encode())
    return checksum


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()
