"""The part of the config that one job is about, found from its wildcards."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from conceptatlas.auditing.settings import AuditStudy
from conceptatlas.auditing.shortcuts.settings import ShortcutStudy
from conceptatlas.core.errors import known
from conceptatlas.debias.plan import Run
from conceptatlas.debias.settings import Experiment
from conceptatlas.editing.settings import Edit, EditStudy
from conceptatlas.layers.settings import Study
from conceptatlas.pipeline.config import Model, Plan
from conceptatlas.tasks.plan import TaskPlan
from conceptatlas.tasks.settings import Benchmark


@dataclass(frozen=True)
class Scope:
    plan: Plan
    wildcards: Mapping[str, str]
    root: Path = Path()  # the folder that holds results/

    @property
    def model(self) -> Model:
        """The job's own model, or that of its experiment or study."""
        if "experiment" in self.wildcards:
            return self.plan.models[self.experiment.model]
        if "audit" in self.wildcards:
            return self.plan.models[self.audit.model]
        if "search" in self.wildcards:
            return self.plan.models[self.shortcuts.model]
        if "edit_study" in self.wildcards:
            return self.plan.models[self.edit_study.model]
        if "task_study" in self.wildcards:
            return self.plan.models[self.tasks.study.model]
        name = self.study.model if "study" in self.wildcards else self.wildcards["model"]
        return known("model", name, self.plan.models)

    @property
    def pair(self) -> tuple[str, str]:
        return self.wildcards["first"], self.wildcards["second"]

    @property
    def audit(self) -> AuditStudy:
        return known("audit", self.wildcards["audit"], self.plan.audits or self.plan.plain_audits)

    @property
    def shortcuts(self) -> ShortcutStudy:
        return known("search for shortcuts", self.wildcards["search"], self.plan.shortcuts)

    @property
    def edit_study(self) -> EditStudy:
        return known("edit", self.wildcards["edit_study"], self.plan.edits)

    @property
    def experiment(self) -> Experiment:
        return known("experiment", self.wildcards["experiment"], self.plan.debias.experiments)

    @property
    def edit(self) -> Edit:
        return known("edit", self.wildcards["edit"], self.experiment.edits)

    @property
    def run(self) -> Run:
        return known("fine-tuning run", self.wildcards["run"], self.plan.debias.runs)

    @property
    def tasks(self) -> TaskPlan:
        return known("task study", self.wildcards["task_study"], self.plan.tasks)

    @property
    def benchmark(self) -> Benchmark:
        return known("benchmark", self.wildcards["bench"], self.tasks.benchmarks)

    @property
    def study(self) -> Study:
        return known("layer study", self.wildcards["study"], self.plan.layers.studies)

    @property
    def study_edits(self) -> dict[str, tuple[str, str]]:
        return self.plan.layers.edits[str(self.study.name)]
