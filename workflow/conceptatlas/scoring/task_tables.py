"""A task's training and development examples as one table."""

import logging
from pathlib import Path

import pyarrow as pa

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.benchmarks import data_facts, spread_over
from conceptatlas.datasets.catalogue import DataFile
from conceptatlas.datasets.examples import Example
from conceptatlas.datasets.records import read_records
from conceptatlas.io.tables import with_provenance
from conceptatlas.scoring.tasks import SCORE, TASKS

logger = logging.getLogger(__name__)

_SCHEMA = pa.schema(
    {"split": pa.string(), "group": pa.int64(), "first": pa.large_string()}
    | {"second": pa.large_string(), "label": pa.float64(), "candidate": pa.string()}
    | {"answers": pa.list_(pa.string())}
)
# Copies of one data set differ by a few broken rows.
_WHOLE_FROM_SHARE = 0.99


def task_table(name: str, files: dict[str, DataFile], most: dict[str, int | None]) -> pa.Table:
    """Read the splits "train" and "dev". With fewer questions than published, it is a slice."""
    facts, rows, sizes, texts = data_facts(files), [], {}, {}
    for split in ("train", "dev"):
        questions = spread_over(read_task(name, Path(files[split].path)), most[split])
        sizes[split] = len(questions)
        texts[split] = {(examples[0].first, examples[0].second) for examples in questions}
        rows += [
            example._asdict() | {"split": split, "group": number, "label": float(example.label)}
            for number, examples in enumerate(questions)
            for example in examples
        ]
    if len(texts["train"] & texts["dev"]) > len(texts["dev"]) / 2:
        raise ConceptAtlasError(
            f"Most of {files['dev'].source} is also in {files['train'].source}, so a score would "
            "measure memory. Give the task two different files."
        )
    if (
        TASKS[name].outputs > SCORE
        and len({row["label"] for row in rows if row["split"] == "train"}) < 2
    ):
        raise ConceptAtlasError(f"The training examples of {name} all have one label. Give more.")
    published = zip(sizes.values(), TASKS[name].sizes, strict=True)
    is_slice = any(size < _WHOLE_FROM_SHARE * whole for size, whole in published)
    remark = ": a slice" if is_slice else ""
    logger.info("%d questions to train on, %d to score%s", *sizes.values(), remark)
    table = pa.Table.from_pylist(rows, _SCHEMA)
    return with_provenance(table, **facts, task=name, sizes=sizes, is_slice=is_slice)


def read_task(name: str, path: Path) -> list[list[Example]]:
    """Return each question's examples."""
    questions: dict[object, list[Example]] = {}
    for place, record in read_records(path, TASKS[name].header):
        try:
            for example in TASKS[name].read(record):
                questions.setdefault(example.group or len(questions), []).append(example)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            problem = f"it has no {error}" if isinstance(error, KeyError) else error
            raise ConceptAtlasError(
                f"{path}, {place}: {problem}. Give a training or development file of the task "
                f"{name}; the test files have no labels."
            ) from None
    if not any(examples[0].first for examples in questions.values()):
        raise ConceptAtlasError(f"{path} holds no example. Check that it is the right file.")
    return list(questions.values())
