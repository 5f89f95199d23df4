"""The registry of tasks. Each is a reader from a module here, and the names of its metrics."""

from functools import partial
from typing import NamedTuple

from conceptatlas.datasets.examples import Reader
from conceptatlas.tasks.benchmarks import superglue
from conceptatlas.tasks.benchmarks.glue import COLA_HEADER, ENTAILMENT, INFERENCE, similarity, texts
from conceptatlas.tasks.benchmarks.squad import squad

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
_ONE = texts(("sentence", "text"))
_FIRST, _SECOND = ("sentence1", "premise", "#1 string"), ("sentence2", "hypothesis", "#2 string")
_ACCURACY, _WITH_F1, _ANSWERS = ("accuracy",), ("accuracy", "f1"), ("answer_f1", "exact_match")

TASKS = {
    "cola": Task(_ONE, ("matthews",), (8551, 1043), (_GLUE, "cola"), header=COLA_HEADER),
    "mnli": Task(
        texts(_FIRST, _SECOND, INFERENCE),
        _ACCURACY,
        (392_702, 9815),
        (_GLUE, "mnli"),
        3,
        dev_split="validation_matched",
    ),
    "mrpc": Task(texts(_FIRST, _SECOND), _WITH_F1, (3668, 408), (_GLUE, "mrpc")),
    "qnli": Task(
        texts(("question",), ("sentence",), ENTAILMENT), _ACCURACY, (104_743, 5463), (_GLUE, "qnli")
    ),
    "qqp": Task(texts(("question1",), ("question2",)), _WITH_F1, (363_846, 40_430), (_GLUE, "qqp")),
    "rte": Task(texts(_FIRST, _SECOND, ENTAILMENT), _ACCURACY, (2490, 277), (_GLUE, "rte")),
    "sst2": Task(_ONE, _ACCURACY, (67_349, 872), (_GLUE, "sst2")),
    "stsb": Task(similarity, ("pearson", "spearman"), (5749, 1500), (_GLUE, "stsb"), SCORE),
    "wnli": Task(texts(_FIRST, _SECOND), _ACCURACY, (635, 71), (_GLUE, "wnli")),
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
