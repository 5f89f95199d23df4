"""Finding and reading what an edit is judged on, with labels in the model's own names."""

from pathlib import Path
from typing import TYPE_CHECKING

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.evidence import Labelled
from conceptatlas.datasets.examples import LABEL_KEYS, field, text_of
from conceptatlas.datasets.records import read_records
from conceptatlas.datasets.tagged import read_tagged
from conceptatlas.tasks.benchmarks.glue import ENTAILMENT, INFERENCE
from conceptatlas.tasks.task_tables import read_task

if TYPE_CHECKING:
    from conceptatlas.auditing.prompts import Prompts

# Models number these classes in different orders.
_CLASSES = {"mnli": INFERENCE, "qnli": ENTAILMENT, "rte": ENTAILMENT}
_FIRST, _SECOND = (
    ("text", "sentence", "sentence1", "premise"),
    ("text_pair", "sentence2", "hypothesis"),
)


def read_labelled(path: Path, task: str | None, prompts: "Prompts") -> Labelled:
    if prompts.head == "language":
        raise ConceptAtlasError(
            "A language model has no labels, so it takes no 'labelled' and no 'task'. Judge it "
            "with 'text', 'facts' and 'bias'."
        )
    found = _words(path, prompts) if prompts.head == "tokens" else _examples(path, task, prompts)
    if not found.texts:
        raise ConceptAtlasError(f"{path} holds no example. Check that it is the right file.")
    is_regression = len(prompts.labels) == 1 or prompts.model.config.problem_type == "regression"
    name = _number if is_regression else prompts.label_named
    names = {label: name(label) for label in dict.fromkeys(found.labels)}
    if unknown := [label for label in names if names[label] is None]:
        wanted = "a number" if is_regression else f"one of the model's: {', '.join(prompts.labels)}"
        raise ConceptAtlasError(
            f"{path} has the label '{unknown[0]}', which is not {wanted}. Rename the labels, or "
            "give their numbers."
        )
    return found._replace(
        labels=[str(names[own]) for own in found.labels], is_regression=is_regression
    )


def _words(path: Path, prompts: "Prompts") -> Labelled:
    sentences = read_tagged(path, "ner" if "O" in prompts.labels else "pos")
    texts = [" ".join(word.replace(" ", "") for word in own.words) for own in sentences]
    return Labelled(texts, [tag for own in sentences for tag in own.tags])


def _examples(path: Path, task: str | None, prompts: "Prompts") -> Labelled:
    rows = []
    if task:
        classes = _CLASSES.get(task, ())
        by_name = classes and all(map(prompts.label_named, classes))
        for first, second, label, *_ in (own[0] for own in read_task(task, path)):
            rows.append((first, classes[int(label)] if by_name else f"{label:g}", second))
    for place, record in () if task else read_records(path):
        try:
            second = text_of(record, *_SECOND) if record.keys() & _SECOND else None
            rows.append((text_of(record, *_FIRST), str(field(record, *LABEL_KEYS)).strip(), second))
        except (AttributeError, ValueError) as error:
            raise ConceptAtlasError(
                f"{path}, {place}: {error}. Give the columns 'text' and 'label', or name a 'task'."
            ) from None
    seconds = [second or "" for *_, second in rows]
    return Labelled(
        [row[0] for row in rows], [row[1] for row in rows], seconds if any(seconds) else None
    )


def _number(label: str) -> str | None:
    try:
        return str(float(label.replace(",", ".")))
    except ValueError:
        return None
