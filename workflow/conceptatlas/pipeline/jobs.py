"""The jobs that Snakemake has planned in this process, for their commands, sizes and findings."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from conceptatlas.pipeline.scope import Scope
from conceptatlas.pipeline.stamps import Task
from conceptatlas.pipeline.steps import STEPS


@dataclass(frozen=True)
class PlannedJob:
    task: Task
    scope: Scope
    log: Path
    hints: dict[str, Any]  # what its script needs to know, though no result depends on it
    is_due: bool  # by its own stamp. A job before it can make it run too.

    @property
    def title(self) -> str:
        about = self.task.name.partition("/")[2].replace("/", ", ")
        title = STEPS[self.task.rule].title
        return f"{title} ({about})" if about else title

    def logged(self) -> str:
        try:
            return self.log.read_text("utf-8", "replace")
        except OSError:  # it has yet to start
            return ""


PLANNED: dict[str, PlannedJob] = {}
"""Every job that the targets need, whether or not it has to run, by the path of its trigger."""
