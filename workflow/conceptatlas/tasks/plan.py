"""A checked task study: its arms, its text and its benchmarks' files."""

from typing import Any

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.catalogue import DataFile, locate, locate_corpus, record_of
from conceptatlas.datasets.settings import DataSource
from conceptatlas.debias.plan import DebiasPlan
from conceptatlas.scoring.tasks import TASKS
from conceptatlas.tasks.settings import Benchmark, TaskStudy
from conceptatlas.tasks.terms import MERGING_ARMS, UNEDITED_ARM


class TaskPlan:
    def __init__(self, study: TaskStudy, ks: tuple[int, ...], debias: DebiasPlan) -> None:
        self.study, self.edits = study, debias.edits_of(study.model, study.edits)
        self.k = {"finest": ks[-1], "none": None}.get(str(study.midpoint_k), study.midpoint_k)
        if self.k not in (*ks, None):
            raise ConceptAtlasError(
                f"tasks: midpoint_k is {self.k}, but {study.model} has the levels {list(ks)}. "
                "Choose one of those."
            )
        self.arms = [UNEDITED_ARM, *(MERGING_ARMS if self.k else ()), *self.edits]
        corpora = [] if study.text.source == "none" else [study.text]
        self.text = locate_corpus("text", corpora, "tasks")
        self.benchmarks = {benchmark.task: benchmark for benchmark in study.benchmarks}
        self.splits = {
            task: {
                split: _split(task, split, getattr(benchmark, split)) for split in ("train", "dev")
            }
            for task, benchmark in self.benchmarks.items()
        }
        for experiment, _ in self.edits.values():
            if self.benchmarks and debias.experiments[experiment].seeds < study.seeds:
                raise ConceptAtlasError(
                    f"tasks: '{study.name}' has more seeds than the experiment '{experiment}'. "
                    "Lower the one, or raise the other."
                )

    @property
    def files(self) -> list[DataFile]:
        splits = (file for files in self.splits.values() for file in files.values())
        return [*(text.file for text in self.text), *splits]

    def example_settings(self, benchmark: Benchmark) -> dict[str, Any]:
        files = {split: record_of(file) for split, file in self.splits[benchmark.task].items()}
        return {"files": files, "most": {"train": benchmark.max_train, "dev": benchmark.max_dev}}

    def arm_settings(self, benchmark: Benchmark, arm: str) -> dict[str, Any]:
        training = self.study.training_of(benchmark).plain()
        k = self.k if arm in MERGING_ARMS else None
        return {"training": training, "k": k, **self.study.only("freeze_embeddings")}

    def score_settings(self) -> dict[str, Any]:
        training = {
            task: self.study.training_of(benchmark).plain()
            for task, benchmark in self.benchmarks.items()
        }
        return {
            "k": self.k,
            "training": training,
            **self.study.only("model", "freeze_embeddings", "seeds"),
        }

    def loss_settings(self) -> dict[str, Any]:
        files, edits = [text.plain() for text in self.text], [*map("/".join, self.edits.values())]
        return {"files": files, "edits": edits, **self.study.only("max_sentences")}


def _split(task: str, split: str, given: DataSource) -> DataFile:
    address = TASKS[task].address(split)
    file = None if given.source == "demo" else locate(f"{task} {split}", given, "tasks", address)
    if file is None:
        raise ConceptAtlasError(f"tasks: {task} needs its '{split}': a path, an address or 'real'.")
    return file
