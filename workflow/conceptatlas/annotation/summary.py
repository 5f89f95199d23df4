"""The answers so far as a spreadsheet, and the agreement as text."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.ownership import headed
from conceptatlas.io.text import printable, write_csv
from conceptatlas.layers import answers as store
from conceptatlas.layers.agreement import agreement

_WORDS_LISTED = 12


def summarise(project: Path) -> Iterator[str]:
    """Write answers.csv, and yield the lines to show."""
    paths = store.answer_files(project)
    if not (answers := store.current_answers(paths)):
        raise ConceptAtlasError(
            f"{(project / store.FOLDER).absolute()} holds no answer. Check --dir, or give some "
            "with 'conceptatlas annotate'."
        )
    subjects = store.stored_subjects(paths)
    rows: list[list[Any]] = [
        ["annotator", "question", "answer", "origin", "words", "subject", "sibling", "list"]
    ]
    asked_in = defaultdict(set)
    for answer in answers:
        origin, members = subjects.get(answer.subject, ("", []))
        words = Counter(member if isinstance(member, str) else member[0] for member in members)
        listed = " ".join(word for word, _ in words.most_common(_WORDS_LISTED))
        value = answer.value if isinstance(answer.value, str) else "; ".join(answer.value or ())
        said = [answer.annotator, answer.question, value]
        origin = f"{answer.collection}: {answer.title}" if answer.title else origin
        rows.append([*said, origin, listed, answer.subject, answer.sibling, answer.collection])
        asked_in[answer.collection or origin.rpartition(": ")[0]].add(answer.about)
    write_csv(
        rows,
        path := project / store.FOLDER / "answers.csv",
        for_excel=True,
        replaces=headed(rows[0][:-1]),
    )
    yield from _agreement_lines(answers)
    # A concept can be in several lists, and its answers then count in each that someone opened.
    for title, questions in sorted(asked_in.items()) if len(asked_in) > 1 else ():
        yield f"\n{printable(title or 'concepts that are gone')}"
        yield from _agreement_lines([answer for answer in answers if answer.about in questions])
    yield f"Each person's latest answers are in {path}"


def _agreement_lines(answers: list[store.Answer]) -> Iterator[str]:
    table = agreement(answers)
    for cells in ([*table[0]], *([*row.values()] for row in table)):
        yield "".join(f"{_cell(value):<12}" for value in cells).rstrip()


def _cell(value: Any) -> str:
    return "-" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
