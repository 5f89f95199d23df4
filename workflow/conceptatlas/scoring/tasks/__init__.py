"""The registry of tasks. Each is a reader from a module here, and the names of its metrics."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from conceptatlas.core.errors import did_you_mean
from conceptatlas.datasets.examples import YES_OR_NO, Reader
from conceptatlas.scoring.tasks import superglue
from conceptatlas.scoring.tasks.glue import COLA_HEADER, ENTAILMENT, INFERENCE, similarity, texts
from conceptatlas.scoring.tasks.squad import squad

SPANS, SCORE = 0, 1
_ADDRESS = "https://huggingface.co/datasets/{}/resolve/main/{}/{}-00000-of-00001.parquet"


class Task(NamedTuple):
    read: Reader
    metrics: tuple[str, ...]  # the official ones
    sizes: tuple[int, int]  # of the official training and development sets, in questions
    hub: tuple[str, str]  # the data set on Hugging Face, and its folder
    outputs: int = 2  # classes, or SCORE, or SPANS
    max_length: int = 128
    header: tuple[str, ...] = ()  # if the original file has none
    dev_split: str = "validation"
    may_lack_answer: bool = False

    def address(self, split: str) -> str:
        return _ADDRESS.format(*self.hub, "train" if split == "train" else self.dev_split)


_GLUE, _SUPER = "nyu-mll/glue", "aps/super_glue"
_ONE = ("sentence", "text")
_FIRST, _SECOND = ("sentence1", "premise", "#1 string"), ("sentence2", "hypothesis", "#2 string")
_ACCURACY, _WITH_F1, _ANSWERS = ("accuracy",), ("accuracy", "f1"), ("answer_f1", "exact_match")

GLUE_CLASSES = YES_OR_NO | {"mnli": INFERENCE, "qnli": ENTAILMENT, "rte": ENTAILMENT}


def _glue(
    name: str,
    columns: tuple[Sequence[str], Sequence[str]],
    metrics: tuple[str, ...],
    sizes: tuple[int, int],
    **options: Any,
) -> Task:
    classes = GLUE_CLASSES[name]
    return Task(texts(*columns, classes), metrics, sizes, (_GLUE, name), len(classes), **options)


TASKS = {
    "cola": _glue("cola", (_ONE, ()), ("matthews",), (8551, 1043), header=COLA_HEADER),
    "mnli": _glue(
        "mnli", (_FIRST, _SECOND), _ACCURACY, (392_702, 9815), dev_split="validation_matched"
    ),
    "mrpc": _glue("mrpc", (_FIRST, _SECOND), _WITH_F1, (3668, 408)),
    "qnli": _glue("qnli", (("question",), ("sentence",)), _ACCURACY, (104_743, 5463)),
    "qqp": _glue("qqp", (("question1",), ("question2",)), _WITH_F1, (363_846, 40_430)),
    "rte": _glue("rte", (_FIRST, _SECOND), _ACCURACY, (2490, 277)),
    "sst2": _glue("sst2", (_ONE, ()), _ACCURACY, (67_349, 872)),
    "stsb": Task(similarity, ("pearson", "spearman"), (5749, 1500), (_GLUE, "stsb"), SCORE),
    "wnli": _glue("wnli", (_FIRST, _SECOND), _ACCURACY, (635, 71)),
    "boolq": Task(
        texts(("passage",), ("question",)), _ACCURACY, (9427, 3270), (_SUPER, "boolq"), 2, 256
    ),
    "cb": Task(
        texts(_FIRST, _SECOND, superglue.COMMITMENT),
        ("accuracy", "macro_f1"),
        (250, 56),
        (_SUPER, "cb"),
        3,
        256,
    ),
    "copa": Task(superglue.copa, ("choice_accuracy",), (400, 100), (_SUPER, "copa")),
    "multirc": Task(
        superglue.multirc, ("f1", "all_correct"), (5131, 953), (_SUPER, "multirc"), 2, 512
    ),
    "record": Task(superglue.record_cloze, _ANSWERS, (100_730, 10_000), (_SUPER, "record"), 2, 512),
    "wic": Task(superglue.wic, _ACCURACY, (5428, 638), (_SUPER, "wic")),
    "wsc": Task(superglue.wsc, _ACCURACY, (554, 104), (_SUPER, "wsc.fixed")),
    "squad": Task(
        partial(squad, may_lack_answer=False),
        _ANSWERS,
        (87_599, 10_570),
        ("rajpurkar/squad", "plain_text"),
        SPANS,
        384,
    ),
    "squad_v2": Task(
        partial(squad, may_lack_answer=True),
        _ANSWERS,
        (130_319, 11_873),
        ("rajpurkar/squad_v2", "squad_v2"),
        SPANS,
        384,
        may_lack_answer=True,
    ),
}
_SPELLINGS = {name.replace("_", ""): name for name in TASKS} | {
    "sst": "sst2",
    **dict.fromkeys(("squad1", "squad11", "squadv1", "squadv11"), "squad"),
    **dict.fromkeys(("squad2", "squad20", "squadv20"), "squad_v2"),
}


def task_named(spelling: str) -> str:
    """Return the registry's name for a task, such as "sst2" for "SST-2"."""
    if name := _SPELLINGS.get(re.sub(r"[\W_]", "", spelling.lower())):
        return name
    hint = did_you_mean(spelling, TASKS) or f" The tasks are: {', '.join(TASKS)}."
    raise ValueError(f"there is no task '{spelling}'.{hint}")
