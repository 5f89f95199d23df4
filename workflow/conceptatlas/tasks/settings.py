"""Settings of a task study: one model, its arms and its benchmarks."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from conceptatlas.core.settings import (
    AnyCase,
    Count,
    Listed,
    MayBeOff,
    Settings,
    Text,
    Texts,
    Whole,
)
from conceptatlas.datasets.settings import CorpusSource, DataSource
from conceptatlas.lm.settings import TrainingSettings
from conceptatlas.scoring.tasks import TASKS, task_named

# The usual start for a model of BERT's size. They are not tuned for any task.
_TRAINING = {"epochs": 3, "learning_rate": 2e-5}


class Benchmark(Settings):
    task: Text
    train: DataSource = DataSource(source="real")
    dev: DataSource = DataSource(source="real")
    max_train: Count | None = None
    max_dev: Count | None = None
    training: TrainingSettings = TrainingSettings()

    @model_validator(mode="before")
    @classmethod
    def _bare_task(cls, values: Any) -> Any:
        return {"task": values} if isinstance(values, str) else values

    @field_validator("task")
    @classmethod
    def _known(cls, task: str) -> str:
        return task_named(task)


class TaskStudy(Settings):
    model: Text
    name: Text | None = None
    text: Annotated[CorpusSource, MayBeOff] = CorpusSource(source="real")
    max_sentences: Count | None = 500
    benchmarks: Annotated[tuple[Benchmark, ...], Listed] = ()
    midpoint_k: Whole | Annotated[Literal["finest", "none"], AnyCase, MayBeOff] = "finest"
    edits: bool | Texts = False
    freeze_embeddings: bool = True
    seeds: Annotated[Whole, Field(ge=1, le=1000)] = 3
    training: TrainingSettings = TrainingSettings()

    @model_validator(mode="after")
    def _tasks_differ(self) -> Self:
        if len({benchmark.task for benchmark in self.benchmarks}) < len(self.benchmarks):
            raise ValueError("a task is listed twice. Give the second a study of its own.")
        return self

    def training_of(self, benchmark: Benchmark) -> TrainingSettings:
        """What the benchmark sets wins over what the study sets, and that over the defaults."""
        values = _TRAINING | {"max_length": TASKS[benchmark.task].max_length}
        for given in (self.training, benchmark.training):
            values |= given.model_dump(exclude_unset=True)
        return TrainingSettings.parse(values)


class TasksSettings(Settings):
    studies: Annotated[tuple[TaskStudy, ...], Listed] = ()
