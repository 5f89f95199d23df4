"""Where the files are that an edit is judged on. Nothing is opened."""

from pathlib import Path
from typing import Any

from conceptatlas.datasets.catalogue import DataFile, data_file, locate
from conceptatlas.datasets.settings import DataSource
from conceptatlas.editing.settings import ProofSettings
from conceptatlas.scoring.bias import BENCHMARKS
from conceptatlas.scoring.tasks import TASKS

Files = dict[str, list[DataFile]]


def proof_files(settings: ProofSettings) -> Files:
    """Return the files of "labelled", of "facts", and of each bias benchmark that is named."""
    task = settings.task
    labelled = settings.labelled or (DataSource(source="real") if task else None)
    wanted = {
        "labelled": ([labelled], TASKS[task].address("dev") if task else None),
        "facts": ([settings.facts], None),
        **{
            name: (getattr(settings.bias, name, ()), benchmark.address)
            for name, benchmark in BENCHMARKS.items()
        },
    }
    found: Files = {}
    for role, (sources, address) in wanted.items():
        located = [locate(role, source, "edit", address) for source in sources if source]
        files = [file for file in located if file]
        if files:
            found[role] = files
    return found


def recorded_files(records: dict[str, list[Any]]) -> Files:
    """Return the files whose records a job was given."""
    return {
        role: [data_file(role, record) for record in listed] for role, listed in records.items()
    }


def on_disk(files: Files) -> Files:
    """Leave out the evidence that has yet to be downloaded."""
    return {
        role: listed
        for role, listed in files.items()
        if all(Path(file.path).is_file() for file in listed)
    }
