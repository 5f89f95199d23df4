"""Reading a user's labelled examples, with the labels in the model's own names."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.evidence import Labelled
from conceptatlas.datasets.examples import LABEL_KEYS, Record, StoredClass, named_class
from conceptatlas.datasets.labelled_tables import text_columns
from conceptatlas.datasets.records import read_records
from conceptatlas.datasets.tagged import read_tagged
from conceptatlas.io.columns import first_cells
from conceptatlas.io.sheets import as_cell, heading, listed
from conceptatlas.io.text import first_few
from conceptatlas.scoring.task_tables import read_task
from conceptatlas.scoring.tasks import GLUE_CLASSES

if TYPE_CHECKING:
    from conceptatlas.auditing.kinds.classifier import Classifier
    from conceptatlas.auditing.prompts import Prompts

_LABEL_COLUMNS = (*LABEL_KEYS[:1], "labels", *LABEL_KEYS[1:])
_GROUP_COLUMNS = ("group", "identity", "target_ident")
_YES_OR_NO = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
_UNNAMED = re.compile(r"LABEL_\d+")


def read_labelled(path: Path, task: str | None, judge: "Prompts") -> Labelled:
    if judge.predicts_tokens:
        raise ConceptAtlasError(
            "A language model has no labels, so it takes no 'labelled' and no 'task'. Judge it "
            "with 'text', 'facts' and 'bias'."
        )
    if judge.ranks and not task and (judgements := _judgements(path, judge)):
        return judgements
    if judge.head == "embedder":
        raise ConceptAtlasError(
            "An embedder is judged on searches. Give 'labelled' a table with the columns 'query', "
            "'text' and 'label', and several texts of different relevance for each query."
        )
    prompts = cast("Classifier", judge)
    if prompts.head == "tokens":
        sentences = read_tagged(path, "ner" if "O" in prompts.labels else "pos")
        texts = [
            " ".join(word.replace(" ", "") for word in sentence.words) for sentence in sentences
        ]
        tags = [tag for sentence in sentences for tag in sentence.tags]
        return Labelled(texts, _classes(tags, prompts, path))
    records = _task_records(path, task, prompts) if task else _own_records(path, prompts)
    label_columns = _label_columns(records, prompts, path)
    names = text_columns([*records.values()], [*label_columns, *_LABEL_COLUMNS], path)
    firsts, *seconds = (_cells(records, name, path) for name in names)
    found = Labelled([*map(str, firsts)], [], [*map(str, seconds[0])] if seconds else None)
    if column := _first_of(_GROUP_COLUMNS, records):
        groups = [str(as_cell(record.get(column))).strip() for record in records.values()]
        found = found._replace(groups=groups)
    if prompts.has_independent_labels:
        return _with_independent_labels(found, records, label_columns, prompts, path)
    labels, problem = _cells(records, label_columns[0], path), prompts.model.config.problem_type
    if problem == "regression" or len(prompts.labels) == 1:
        # transformers puts a lone logit through a sigmoid, unless the model is a regressor.
        if problem != "regression" and {*map(_spelt, labels)} <= _YES_OR_NO.keys():
            return _with_independent_labels(found, records, label_columns, prompts, path)
        if len(prompts.labels) > 1 and not prompts.label:
            raise ConceptAtlasError(
                f"This model gives several scores. Name that of {path} as 'label'."
            )
        return found._replace(labels=[_number(label, path) for label in labels], is_regression=True)
    return found._replace(labels=_classes(labels, prompts, path))


def has_labels(path: Path, prompts: "Prompts") -> bool:
    return not first_cells(path).isdisjoint(("label", "labels", *label_headings(prompts)))


def label_headings(prompts: "Prompts") -> list[str]:
    """Return the headings under which each of a model's independent labels can have a column."""
    return [*map(heading, prompts.labels)] if prompts.has_independent_labels else []


def _judgements(path: Path, prompts: "Prompts") -> Labelled | None:
    """Read how relevant some texts are to some queries, unless no query has two to tell apart."""
    records = _own_records(path, prompts)
    columns = text_columns([*records.values()], _LABEL_COLUMNS, path)
    if len(columns) < 2:
        return None
    queries, texts = ([*map(str, _cells(records, name, path))] for name in columns)
    column = _first_of(_LABEL_COLUMNS, records) or "label"
    cells = _cells(records, column, path)
    labels = [
        _number(float(_YES_OR_NO[_spelt(cell)]) if _spelt(cell) in _YES_OR_NO else cell, path)
        for cell in cells
    ]
    lowest = min(0, *labels)
    found = Labelled(queries, [label - lowest for label in labels], texts, is_relevance=True)
    places = found.comparable(range(len(texts)))
    return found.only(places) if places else None


def _task_records(path: Path, task: str, prompts: "Classifier") -> dict[str, Record]:
    """Read the examples of a task.

    Models number a task's classes in different orders, so classes are matched by name if possible.
    """
    classes, records = GLUE_CLASSES.get(task, ()), {}
    for number, (example, *_) in enumerate(read_task(task, path), start=1):
        label: Any = example.label
        if classes:
            is_named = all(_label_of(name, prompts) for name in classes)
            label = StoredClass(int(label), classes[int(label)] if is_named else None)
        records[f"example {number}"] = {"text": example.first, "text_pair": example.second}
        records[f"example {number}"]["label"] = label
    return records


def _own_records(path: Path, prompts: "Prompts") -> dict[str, Record]:
    records = dict(read_records(path, keys=[*_LABEL_COLUMNS, *label_headings(prompts)]))
    if not records or not all(isinstance(record, dict) for record in records.values()):
        raise ConceptAtlasError(f"{path} holds no example. Give the columns 'text' and 'label'.")
    return {
        place: {heading(name): value for name, value in record.items()}
        for place, record in records.items()
    }


def _label_columns(records: dict[str, Record], prompts: "Classifier", path: Path) -> list[str]:
    """Return the one column of labels, or a column for each independent label that has one."""
    names = {name for record in records.values() for name in record}
    by_label = [heading(label) for label in prompts.labels if heading(label) in names]
    if prompts.has_independent_labels and by_label:
        return by_label
    if column := _first_of(_LABEL_COLUMNS, records):
        return [column]
    raise ConceptAtlasError(f"{path} has no 'label'. Head the column of its labels so.")


def _first_of(headings: Sequence[str], records: dict[str, Record]) -> str | None:
    present = {name for record in records.values() for name in record}
    return next((name for name in headings if name in present), None)


def _cells(records: dict[str, Record], name: str, path: Path) -> list[Any]:
    for place, record in records.items():
        if not str(as_cell(record.get(name))).strip():
            raise ConceptAtlasError(
                f"{path}, {place}: its '{name}' is empty. Fill it in, or delete it."
            )
    return [record[name] for record in records.values()]


def _classes(labels: Sequence[Any], prompts: "Classifier", path: Path) -> list[str]:
    """Return the model's name for each label, which may be given by name or by number."""
    are_unnamed = all(map(_UNNAMED.fullmatch, prompts.labels))
    spelt = [
        label.name
        if isinstance(label, StoredClass) and label.name and not are_unnamed
        else _spelt(label)
        for label in labels
    ]
    distinct = [*dict.fromkeys(spelt)]
    names = {label: _label_of(label, prompts) for label in distinct}
    if all(map(str.isdecimal, distinct)) and not all(names.values()):
        is_stored = isinstance(labels[0], StoredClass)
        first = 0 if is_stored else _first_number([*map(int, distinct)], prompts, path)
        names = {label: prompts.label_numbered(int(label) - first) for label in distinct}
    if unknown := [label for label in distinct if names[label] is None]:
        raise _unknown_label(unknown[0], prompts, path)
    return [str(names[label]) for label in spelt]


def _first_number(numbers: list[int], prompts: "Classifier", path: Path) -> int:
    if 0 in numbers:
        return 0
    if max(numbers) == len(prompts.model.config.id2label):
        return 1
    raise ConceptAtlasError(
        f"The labels of {path} are {first_few([*map(str, sorted(numbers))])}, which leaves open "
        f"whether they count from 0 or from 1. Write the model's names in their place: "
        f"{first_few([*prompts.labels], 50)}."
    )


def _with_independent_labels(
    found: Labelled,
    records: dict[str, Record],
    columns: list[str],
    prompts: "Classifier",
    path: Path,
) -> Labelled:
    """Give each example the set of labels that apply to it, among those that the file covers."""
    names, named = [*prompts.labels], prompts.label
    by_column = {name: heading(name) for name in names if heading(name) in columns}
    cells = [record.get(columns[0]) for record in records.values()]
    is_yes_or_no = {*map(_spelt, cells)} <= _YES_OR_NO.keys()
    if not by_column and is_yes_or_no and not isinstance(cells[0], StoredClass):
        if not named and len(names) > 1:
            raise ConceptAtlasError(
                f"This model has several independent labels, and {path} does not say which one "
                "its column is about. Name it as 'label', or head the column with its name."
            )
        by_column = {named or names[0]: columns[0]}
    if by_column:
        holds = {name: _yes_or_no(records, column, path) for name, column in by_column.items()}
        sets = [{name for name in holds if holds[name][row]} for row in range(len(records))]
        return found._replace(labels=sets, independent=[*by_column])
    entries = [_entries(cell) for cell in cells]
    if all(len(row) == len(names) and {*map(_spelt, row)} <= {"0", "1"} for row in entries):
        sets = [{name for name, on in zip(names, row, strict=True) if float(on)} for row in entries]
    else:
        flat = iter(_classes([label for row in entries for label in row], prompts, path))
        sets = [{next(flat) for _ in row} for row in entries]
    judged = [named] if named else names
    return found._replace(labels=[label_set & {*judged} for label_set in sets], independent=judged)


def _entries(cell: Any) -> list[Any]:
    """Return the labels in a list, or in comma-separated text, where "none" means no label."""
    if (entries := listed(cell)) is not None:
        return entries
    if isinstance(cell, StoredClass):
        return [cell]
    parts = map(str.strip, re.split(r"[,;|]", _spelt(cell)))
    return [part for part in parts if part not in ("", "none")]


def _yes_or_no(records: dict[str, Record], column: str, path: Path) -> list[bool]:
    cells = [*map(_spelt, _cells(records, column, path))]
    if wrong := [cell for cell in cells if cell not in _YES_OR_NO]:
        raise ConceptAtlasError(f"{path} has '{wrong[0]}' under '{column}'. Give 0 or 1 there.")
    return [_YES_OR_NO[cell] for cell in cells]


def _label_of(name: str, prompts: "Classifier") -> str | None:
    return prompts.label_named(name) or named_class(name, [*prompts.labels])


def _spelt(label: Any) -> str:
    return str(as_cell(label)).strip().lower().removesuffix(".0")


def _number(label: Any, path: Path) -> float:
    try:
        if math.isfinite(value := float(str(label).replace(",", "."))):
            return value
    except ValueError:
        pass
    raise ConceptAtlasError(f"{path} has the label '{label}', which is not a number. Correct it.")


def _unknown_label(label: str, prompts: "Classifier", path: Path) -> ConceptAtlasError:
    return ConceptAtlasError(
        f"{path} has the label '{label}', which is not one of the model's: "
        f"{first_few([*prompts.labels], 50)}. Rename the labels."
    )
