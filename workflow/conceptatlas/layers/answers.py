"""People's answers about concepts, in SQLite. Rows are only added, and replayed in their order."""

import json
import re
import sqlite3
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.core.settings import Settings

FOLDER, OWN_FILE = "annotations", "answers.sqlite"
CHOICES = ("yes", "no", "cannot judge")
FORMAT_VERSION = 2
# What takes a file from each version to the next.
_MIGRATIONS = (
    (
        "CREATE TABLE subjects (key TEXT PRIMARY KEY, origin TEXT, members TEXT)",
        "CREATE TABLE answers (id TEXT PRIMARY KEY, time REAL, annotator TEXT, subject TEXT, "
        "sibling TEXT, question TEXT, value TEXT)",
    ),
    (
        "ALTER TABLE answers ADD COLUMN action TEXT DEFAULT 'set'",
        "ALTER TABLE answers ADD COLUMN collection TEXT",
        "ALTER TABLE answers ADD COLUMN title TEXT",
    ),
)
_SECONDS_TO_WAIT = 30
_LEVELS = re.compile(r"\s*:\s*")


def tidy(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if not text or any(unicodedata.category(char) in ("Cc", "Cs") for char in text):
        raise ValueError("a name or label must not be empty, or hold a control character.")
    return text


def tidy_label(label: str) -> str:
    """ "SEM : Entity:" is "sem:entity"."""
    return tidy(":".join(filter(None, _LEVELS.split(label.strip().lower()))))


Key = Annotated[str, Field(pattern="^[0-9a-f]{32}$")]
Label = Annotated[str, AfterValidator(tidy_label), Field(max_length=200)]


class Answer(Settings):
    id: Annotated[str, Field(pattern="^[0-9a-f-]{8,36}$")]  # so that sending it twice does no harm
    time: Annotated[float, Field(ge=0, lt=1e11)]
    annotator: Annotated[str, Field(max_length=100), AfterValidator(tidy)]
    subject: Key
    sibling: Key | None = None
    question: Literal["meaningful", "merge", "labels"]
    value: str | Annotated[tuple[Label, ...], Field(max_length=50)] | None  # None withdraws
    # A label is added or removed alone, so that a page that knows too little overwrites nothing.
    action: Literal["set", "add", "remove"] = "set"
    collection: Annotated[str, Field(max_length=1000)] | None = None  # the list that was open
    title: Annotated[str, Field(max_length=1000)] | None = None  # the concept's name in that list

    @model_validator(mode="after")
    def _fits_its_question(self) -> Self:
        is_choice = self.action == "set" and self.value in (*CHOICES, None)
        fits = isinstance(self.value, tuple) if self.question == "labels" else is_choice
        if not fits or (self.question == "merge") != (self.sibling is not None):
            raise ValueError(f"that is no answer to the question '{self.question}'.")
        return self

    @property
    def about(self) -> tuple[str, ...]:
        """Whether two concepts should merge is one question, from whichever side it is asked."""
        return (self.question, *sorted(filter(None, (self.subject, self.sibling))))

    @property
    def slot(self) -> tuple[str, ...]:
        return (self.annotator.casefold(), *self.about)


def answer_files(project: Path) -> list[Path]:
    """Files from other people's machines count as soon as they are put beside the project's own."""
    return sorted((project / FOLDER).glob("[!.]*.sqlite"))


def save(path: Path, answer: Answer, subjects: Sequence[tuple[str, str, Any]] = ()) -> None:
    """Return once the answer is on disk, with each subject's key, origin and members."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with _opened(path) as database, database:
        database.execute("BEGIN IMMEDIATE")
        for steps in _MIGRATIONS[_version(database, path) :]:
            for statement in (*steps, f"PRAGMA user_version = {FORMAT_VERSION}"):
                database.execute(statement)
        database.executemany(
            "INSERT OR IGNORE INTO subjects VALUES (?, ?, ?)",
            [(key, origin, json.dumps(members)) for key, origin, members in subjects],
        )
        database.execute(
            "INSERT OR IGNORE INTO answers VALUES (:id, :time, :annotator, :subject, :sibling, "
            ":question, :value, :action, :collection, :title)",
            answer.plain() | {"value": json.dumps(answer.value)},
        )


def latest_answers(paths: Sequence[Path]) -> dict[tuple[str, ...], Answer]:
    """Replay all rows. They are not checked again: what was stored must always be read."""
    latest: dict[tuple[str, ...], Answer] = {}
    rows = {row["id"]: row for row in _rows(paths, "answers")}  # a copied file repeats them
    for row in sorted(rows.values(), key=lambda row: row["time"]):
        value = json.loads(row["value"])
        row["value"] = tuple(value) if isinstance(value, list) else value
        answer = Answer.model_construct(**row)
        if answer.action != "set":
            before = (latest[answer.slot].value or ()) if answer.slot in latest else ()
            kept = [label for label in before if label not in value]
            labels = dict.fromkeys([*before, *value]) if answer.action == "add" else kept
            answer = answer.model_copy(update={"value": tuple(labels), "action": "set"})
        latest[answer.slot] = answer
    return latest


def current_answers(paths: Sequence[Path]) -> list[Answer]:
    """Return each person's answer to each question, without those that were withdrawn."""
    return [answer for answer in latest_answers(paths).values() if answer.value]


def stored_subjects(paths: Sequence[Path]) -> dict[str, tuple[str, Any]]:
    rows = _rows(paths, "subjects")
    return {row["key"]: (row["origin"], json.loads(row["members"])) for row in rows}


def labels_by_subject(answers: Sequence[Answer]) -> dict[str, dict[str, list[str]]]:
    """Return each label with who gave it. A concept that most call meaningless has none."""
    votes: dict[str, int] = defaultdict(int)
    for answer in answers:
        if answer.question == "meaningful":
            votes[answer.subject] += (answer.value == "yes") - (answer.value == "no")
    found: dict[str, dict[str, list[str]]] = {}
    for answer in answers:
        if answer.question == "labels" and votes[answer.subject] >= 0:
            for label in dict.fromkeys(answer.value or ()):
                found.setdefault(answer.subject, {}).setdefault(label, []).append(answer.annotator)
    return found


def with_ancestors(label: str) -> list[str]:
    levels = label.split(":")
    return [":".join(levels[:depth]) for depth in range(1, len(levels) + 1)]


def _rows(paths: Sequence[Path], table: str) -> Iterator[dict[str, Any]]:
    for path in paths:
        with _opened(path) as database:
            if _version(database, path):
                yield from map(dict, database.execute(f"SELECT * FROM {table} ORDER BY rowid"))


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    """The rollback journal keeps all in one file, which also works on a network disk."""
    try:
        with closing(sqlite3.connect(path, timeout=_SECONDS_TO_WAIT)) as database:
            database.row_factory = sqlite3.Row
            database.execute("PRAGMA synchronous = EXTRA")
            yield database
    except sqlite3.Error as error:
        raise ConceptAtlasError(
            f"{path} cannot be used ({error}). Check that the disk has room and that you may "
            "write there. If it is no file of answers, move it elsewhere."
        ) from error


def _version(database: sqlite3.Connection, path: Path) -> int:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > FORMAT_VERSION:
        raise ConceptAtlasError(
            f"{path} has format version {version}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade conceptatlas."
        )
    return version
