"""Whose the files at a job's outputs are, and deleting those that no job makes any more."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.saved_models import RECORD, files_at_stake
from conceptatlas.io.files import delete, write_manifest
from conceptatlas.io.ownership import (
    MANIFEST,
    headed_by,
    is_bookkeeping,
    is_empty,
    is_our_table,
    manifest_of,
    read_record,
    refuse_to_lose,
    unchanged,
)
from conceptatlas.pipeline.stamps import STAMPS, Task

_is_explorer_data = headed_by(b'receive("')


def refuse_foreign_outputs(task: Task, log: Path, is_outdated: bool) -> None:
    """Snakemake deletes a job's outputs as it starts, so the job itself would check too late."""
    outputs, stamp = [*map(Path, task.outputs)], task.stamp()
    if stamp:
        foreign = [path for path in outputs if str(path) not in stamp["outputs"]]
    else:
        filled = [path for path in outputs if not is_empty(path)]
        has_run = log.exists() or any(
            is_our_table(path) or _is_explorer_data(path) for path in filled
        )
        foreign = [] if has_run else outputs
    for folder in (path.parent for path in outputs if path.name == RECORD):
        saved = written_into(folder, Path(task.root))
        foreign = [path for path in foreign if path not in saved]
        if is_outdated or not stamp:
            foreign += [
                path for path in files_at_stake(folder, saved) if not unchanged(saved)(path)
            ]
    refuse_to_lose(foreign, is_empty, "run in another folder")


def written_into(folder: Path, root: Path) -> dict[Path, str]:
    """Return the checksums of the files that a job wrote into a folder.

    A folder from release 4d902e5 has no manifest. Its files are listed in that release's receipts.
    """
    if (listed := manifest_of(folder)) or not folder.is_dir():
        return listed
    return {
        Path(path): checksum
        for receipt in (root / "results/receipts").rglob("*.json")
        for path, checksum in read_record(receipt).get("written", {}).items()
        if folder in Path(path).parents and ".." not in Path(path).parts
    }


def give_manifest(folder: Path, root: Path) -> None:
    """Let a job replace the files that an earlier release wrote into its folder."""
    if not manifest_of(folder) and (written := written_into(folder, root)):
        write_manifest(folder, written)


def discard(outputs: Iterable[str], root: Path) -> None:
    """Delete outputs that a stamp lists. One that stands for a folder takes the folder along."""
    for output in map(Path, outputs):
        listed = manifest_of(output.parent)
        files = [*listed, output.parent / MANIFEST] if output in listed else [output]
        # A stamp can come from someone else, and must not reach outside the results.
        if output.is_relative_to(root / "results") and ".." not in output.relative_to(root).parts:
            with suppress(ConceptAtlasError):
                delete(files, is_bookkeeping)


def discard_switched_off(name: str, root: Path) -> None:
    """Delete the results of a job that has left the config, if they would now mislead.

    A summary always would. Any other result stays until one of its inputs is made again.
    """
    stamp_file = root / STAMPS / f"{name}.json"
    if not (stamp := read_record(stamp_file)):
        return
    inputs = filter(Path.exists, map(Path, stamp.get("inputs", ())))
    is_outdated = any(path.stat().st_mtime > stamp_file.stat().st_mtime for path in inputs)
    if is_outdated or not stamp["wildcards"]:
        discard(stamp["outputs"], root)


def prune_report(root: Path, summaries: Collection[str], spared_audits: Collection[str]) -> None:
    """Take every entry out of the report whose summary is not among the index's ``summaries``."""
    report = root / "results/report"
    for stamp in map(read_record, (root / STAMPS).glob("*/*.json")):
        outputs, audit = stamp.get("outputs", ()), stamp.get("wildcards", {}).get("audit")
        if {*outputs}.isdisjoint(summaries) and audit not in spared_audits:
            discard([path for path in outputs if Path(path).is_relative_to(report)], root)
