"""The checked ``debias`` section: its experiments, its data files and its fine-tuning runs."""

from collections.abc import Mapping
from typing import NamedTuple

from conceptatlas.communities.settings import HierarchySettings
from conceptatlas.datasets.catalogue import DataFile, locate
from conceptatlas.datasets.settings import DataSource
from conceptatlas.editing.settings import UNEDITED, Experiment
from conceptatlas.errors import ConceptAtlasError, did_you_mean
from conceptatlas.tasks.settings import DebiasSettings

# No experiment's name can hold this.
_JOINER = "~"


class Run(NamedTuple):
    """One fine-tune. The unedited model's have no experiment, so that all of them share those."""

    task: str
    seed: int
    arm: str = UNEDITED
    experiment: str | None = None
    edit: str | None = None

    @property
    def name(self) -> str:
        variant = [self.experiment, self.edit, self.arm] if self.experiment else ["unedited"]
        return _JOINER.join(map(str, [*variant, self.task, self.seed]))


class DebiasPlan:
    def __init__(
        self,
        settings: DebiasSettings,
        experiments: list[Experiment],
        hierarchies: Mapping[str, HierarchySettings],
    ) -> None:
        self.settings, tuning = settings, settings.fine_tuning
        self.experiments = {experiment.name: experiment for experiment in experiments}
        for experiment in experiments:
            self._check(experiment, hierarchies[experiment.model].k)
        default = DataSource(source=settings.data)

        def found(role: str, given: DataSource | None) -> DataFile | None:
            return locate(role, given or default) if experiments else None

        self.bbq = [*filter(None, (found("bbq", at) for at in settings.bias.bbq or [default]))]
        self.crows_pairs = found("crows_pairs", settings.bias.crows_pairs)
        self.runs = {run.name: run for at in experiments for run in self.runs_of(at)}
        texts = {"train": tuning.train, "test": tuning.test, "wikipedia": tuning.wikipedia}
        self.texts = {
            role: file
            for role, given in texts.items()
            if self.runs and (file := found(role, given))
        }
        if experiments and not self.bbq:
            raise ConceptAtlasError("debias.bias.bbq cannot be 'none': the verdict rests on it.")
        if self.runs and not {"train", "test"} <= self.texts.keys():
            raise ConceptAtlasError(
                "debias.fine_tuning needs 'train' and 'test'. To skip it, set its 'tasks' to []."
            )

    @property
    def files(self) -> list[DataFile]:
        return [*filter(None, (*self.bbq, self.crows_pairs, *self.texts.values()))]

    def runs_of(self, experiment: Experiment) -> list[Run]:
        tuning = self.settings.fine_tuning
        arms = ("edit", "noise", "matched") if tuning.controls else ("edit",)
        edited = [(arm, experiment.name, edit) for edit in experiment.tuned_edits for arm in arms]
        return [
            Run(task, seed, *variant)
            for task in dict.fromkeys(tuning.tasks)
            for seed in range(tuning.seeds)
            for variant in ([(UNEDITED, None, None), *edited] if edited else [])
        ]

    def edits_of(self, model: str, wanted: bool | tuple[str, ...]) -> dict[str, tuple[str, str]]:
        """Return the experiment and edit that another stage asks for, by a name fit for a folder.

        True asks for all of the model's. An entry is "experiment" or "experiment/edit".
        """
        own = [
            (name, edit)
            for name, at in self.experiments.items()
            for edit in at.edits
            if at.model == model
        ]
        known = ["/".join(pair) for pair in own]
        chosen = own if wanted is True else []
        for entry in () if isinstance(wanted, bool) else wanted:
            if not (found := [pair for pair in own if entry in (pair[0], "/".join(pair))]):
                raise ConceptAtlasError(
                    f"edits: {model} has no edit '{entry}'.{did_you_mean(entry, known)} Under "
                    f"'debias' it has: {', '.join(known) or 'none'}."
                )
            chosen += found
        return {_JOINER.join(pair): pair for pair in chosen}

    def _check(self, experiment: Experiment, ks: tuple[int, ...]) -> None:
        levels = [*(group.k for group in experiment.groups), experiment.midpoint_k]
        if wrong := [k for k in levels if isinstance(k, int) and k not in ks]:
            raise ConceptAtlasError(
                f"The experiment '{experiment.name}' asks for k = {wrong[0]}, but "
                f"{experiment.model} has the levels {list(ks)}. Choose one of those."
            )
        if experiment.tuned_edits and self.settings.fine_tuning.seeds > experiment.seeds:
            raise ConceptAtlasError(
                f"debias.fine_tuning.seeds exceeds the {experiment.seeds} seeds of the experiment "
                f"'{experiment.name}'. Lower the one, or raise the other."
            )
