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
# Every release's answers.csv starts with these columns, and is recognised by them.
_FIRST_COLUMNS = ["annotator", "question", "answer", "origin", "words", "subject", "sibling"]
_COLUMNS = [*_FIRST_COLUMNS, "list", "sibling_origin", "sibling_words"]

Subjects = dict[str, tuple[str, Any]]


def summarise(project: Path) -> Iterator[str]:
    """Write answers.csv, and yield the lines to show."""
    paths, path = store.answer_files(project), project / store.FOLDER / "answers.csv"
    answers, subjects = store.current_answers(paths), store.stored_subjects(paths)
    # An earlier file must not keep showing answers that have all been withdrawn since.
    if answers or (paths and path.exists()):
        rows = [_row(answer, subjects) for answer in answers]
        write_csv([_COLUMNS, *rows], path, for_excel=True, replaces=headed(_FIRST_COLUMNS))
    if not answers:
        raise ConceptAtlasError(
            f"{(project / store.FOLDER).absolute()} holds no answer. Check --dir, or give some "
            "with 'conceptatlas annotate'."
        )
    asked_in = defaultdict(set)
    for answer in answers:
        origin, _ = _described(answer.subject, subjects)
        asked_in[answer.collection or origin.rpartition(": ")[0]].add(answer.about)
    yield from _agreement_lines(answers)
    # A concept can be in several lists, and its answers then count in each that someone opened.
    for title, questions in sorted(asked_in.items()) if len(asked_in) > 1 else ():
        yield f"\n{printable(title or 'concepts that are gone')}"
        yield from _agreement_lines([answer for answer in answers if answer.about in questions])
    yield f"Each person's latest answers are in {path}"


def _row(answer: store.Answer, subjects: Subjects) -> list[str | None]:
    origin, words = _described(answer.subject, subjects)
    if answer.title:
        origin = f"{answer.collection}: {answer.title}"
    value = answer.value if isinstance(answer.value, str) else "; ".join(answer.value or ())
    return [
        *(answer.annotator, answer.question, value, origin, words),
        *(answer.subject, answer.sibling, answer.collection),
        *_described(answer.sibling, subjects),
    ]


def _described(key: str | None, subjects: Subjects) -> tuple[str, str]:
    """Return where a concept was first answered about, and its commonest words."""
    origin, members = subjects.get(key or "", ("", []))
    words = Counter(member if isinstance(member, str) else member[0] for member in members)
    return origin, " ".join(word for word, _ in words.most_common(_WORDS_LISTED))


def _agreement_lines(answers: list[store.Answer]) -> Iterator[str]:
    table = agreement(answers)
    for cells in ([*table[0]], *([*row.values()] for row in table)):
        yield "".join(f"{_cell(value):<12}" for value in cells).rstrip()


def _cell(value: Any) -> str:
    return "-" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
