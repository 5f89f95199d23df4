"""The checked ``debias`` section: its experiments, its data files and its fine-tuning runs."""

from collections.abc import Mapping
from itertools import chain
from typing import Any, NamedTuple

from conceptatlas.communities.settings import HierarchySettings
from conceptatlas.core.errors import ConceptAtlasError, did_you_mean
from conceptatlas.datasets.catalogue import DataFile, locate, record_of
from conceptatlas.datasets.settings import DataSource
from conceptatlas.debias.settings import DebiasSettings, Experiment
from conceptatlas.lm.settings import TrainingSettings
from conceptatlas.scoring.bias import BENCHMARKS
from conceptatlas.scoring.settings import UNEDITED, ScoringSettings

# This joins the parts of a run's name. An experiment's name cannot contain it.
_JOINER = "~"


class Run(NamedTuple):
    """One fine-tune. A run of the unedited model has no experiment, so all experiments share it."""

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
        self.scoring = settings.bias.part(ScoringSettings)
        self.training = tuning.part(TrainingSettings)
        self.experiments = {experiment.name: experiment for experiment in experiments}
        for experiment in experiments:
            self._check(experiment, hierarchies[experiment.model].k)
        default = DataSource(source=settings.data)

        def found(
            role: str, given: DataSource | None, address: str | None = None
        ) -> DataFile | None:
            return locate(role, given or default, "debias", address) if experiments else None

        self.benchmarks: dict[str, list[DataFile]] = {}
        for name, benchmark in BENCHMARKS.items():
            sources = getattr(settings.bias, name) or ([default] if benchmark.is_default else [])
            located = [found(name, given, benchmark.address) for given in sources]
            if files := [file for file in located if file]:
                self.benchmarks[name] = files
        self.runs = {run.name: run for run in chain(*map(self.runs_of, experiments))}
        texts = {"train": tuning.train, "test": tuning.test, "wikipedia": tuning.wikipedia}
        self.texts: dict[str, DataFile] = {}
        for role, given in texts.items():
            if self.runs and (text_file := found(role, given)):
                self.texts[role] = text_file
        if experiments and "bbq" not in self.benchmarks:
            raise ConceptAtlasError("debias.bias.bbq cannot be 'none': the verdict rests on it.")
        if self.runs and not {"train", "test"} <= self.texts.keys():
            raise ConceptAtlasError(
                "debias.fine_tuning needs 'train' and 'test'. To skip it, set its 'tasks' to []."
            )

    @property
    def files(self) -> list[DataFile]:
        return [*chain(*self.benchmarks.values()), *self.texts.values()]

    def item_settings(self) -> dict[str, Any]:
        bias = self.settings.bias
        files = {name: [*map(record_of, files)] for name, files in self.benchmarks.items()}
        keys = ["scenes_per_template"]
        if "stereoset" in files:
            keys.append("stereoset_types")
        return {"files": files, "types": bias.crows_pairs_types, **bias.only(*keys)}

    def sentence_settings(self) -> dict[str, Any]:
        most = {
            role: getattr(self.settings.fine_tuning, f"max_{role}_sentences") for role in self.texts
        }
        files = {role: record_of(file) for role, file in self.texts.items()}
        return {"files": files, "max_sentences": most}

    def tuning_settings(self, run: Run) -> dict[str, Any]:
        edit = (
            self.experiments[run.experiment].edits[str(run.edit)]._asdict()
            if run.experiment
            else {}
        )
        variant = {"arm": run.arm, "task": run.task, **edit}
        return {"training": self.training, "variant": variant, "seed": run.seed}

    def tuned_settings(self, run: Run) -> dict[str, Any]:
        tied_output = self.experiments[run.experiment].tied_output if run.experiment else None
        return self.tuning_settings(run) | {"scoring": self.scoring, "tied_output": tied_output}

    def outcome_settings(self, experiment: Experiment) -> dict[str, Any]:
        described = experiment.model_dump(mode="json", exclude={"export"})
        training = self.training if self.runs_of(experiment) else None
        settings = {"experiment": described, "scoring": self.scoring, "training": training}
        return settings | {"tuning_seeds": training and self.settings.fine_tuning.seeds}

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
        model_edits = [
            (name, edit)
            for name, experiment in self.experiments.items()
            for edit in experiment.edits
            if experiment.model == model
        ]
        known = ["/".join(pair) for pair in model_edits]
        chosen = model_edits if wanted is True else []
        for entry in () if isinstance(wanted, bool) else wanted:
            if not (found := [pair for pair in model_edits if entry in (pair[0], "/".join(pair))]):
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
