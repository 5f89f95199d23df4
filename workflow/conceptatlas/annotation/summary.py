"""The answers so far as a spreadsheet, and the agreement as text."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.text import write_csv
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
        ["annotator", "question", "answer", "origin", "words", "subject", "sibling"]
    ]
    for answer in answers:
        origin, members = subjects.get(answer.subject, ("", []))
        words = Counter(member if isinstance(member, str) else member[0] for member in members)
        listed = " ".join(word for word, _ in words.most_common(_WORDS_LISTED))
        value = answer.value if isinstance(answer.value, str) else "; ".join(answer.value)
        said = [answer.annotator, answer.question, value]
        rows.append([*said, origin, listed, answer.subject, answer.sibling])
    write_csv(rows, path := project / store.FOLDER / "answers.csv", for_excel=True)
    table = agreement(answers)
    for cells in ([*table[0]], *([*row.values()] for row in table)):
        yield "".join(f"{_cell(value):<12}" for value in cells).rstrip()
    yield f"Each person's latest answers are in {path}"


def _cell(value: Any) -> str:
    return "-" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
