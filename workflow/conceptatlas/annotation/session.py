"""What the page asks for, and what it hands in."""

import threading
from collections import Counter
from pathlib import Path
from typing import Any

from conceptatlas.annotation.collections import Collection, find_collections
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.text import printable
from conceptatlas.layers import answers as store
from conceptatlas.layers.agreement import agreement

_WORDS_IN_A_CLOUD = 150
_COLLECTIONS_KEPT = 4


class Session:
    """Nobody is shown another's answer about a concept, so that agreement means something."""

    def __init__(self, project: Path) -> None:
        self._project, self._openers = project, find_collections(project)
        self._opened: dict[str, Collection] = {}
        self._lock = threading.Lock()
        self._answers()  # a damaged file should stop the start, and not the first answer

    def overview(self) -> dict[str, Any]:
        answers = self._answers()
        used = Counter(
            level
            for answer in answers
            for label in (answer.value if answer.question == "labels" else ())
            for level in store.with_ancestors(label)
        )
        labels = [label for label, _ in used.most_common()]
        return {"collections": [*self._openers], "labels": labels, "agreement": agreement(answers)}

    def concept(self, collection: str, asked: str, annotator: str) -> dict[str, Any]:
        opened = self._collection(collection)
        number = _number(opened, asked)
        sibling = opened.sibling(number)
        name = store.tidy(annotator).casefold()
        given = (answer for answer in self._answers() if answer.annotator.casefold() == name)
        own = {answer.about: answer.value for answer in given}
        key = opened.concepts[number].key
        pair = sorted([key, opened.concepts[sibling].key]) if sibling is not None else []
        return {
            "concept": _shown(opened, number),
            "sibling": None if sibling is None else _shown(opened, sibling),
            "answers": {
                "meaningful": own.get(("meaningful", key)),
                "merge": own.get(("merge", *pair)),
                "labels": own.get(("labels", key), ()),
            },
            "answered": [("meaningful", concept.key) in own for concept in opened.concepts],
        }

    def sentences(self, collection: str, asked: str, word: str) -> Any:
        opened = self._collection(collection)
        return opened.sentences(_number(opened, asked), word)

    def save(self, collection: str, answer: Any) -> None:
        """An answer is kept even if its concept is gone, as after a rerun while it waited."""
        parsed = store.Answer.parse(answer)
        try:
            opened = self._collection(collection)
            subjects = [
                (concept.key, f"{collection}: {concept.title}", opened.members(index))
                for index, concept in enumerate(opened.concepts)
                if concept.key in parsed.about
            ]
        except (ConceptAtlasError, OSError):
            subjects = []
        store.save(self._project / store.FOLDER / store.OWN_FILE, parsed, subjects)

    def _answers(self) -> list[store.Answer]:
        return store.current_answers(store.answer_files(self._project))

    def _collection(self, title: str) -> Collection:
        if title not in self._openers:
            raise ConceptAtlasError(f"These results have no '{title}'. Choose from the list.")
        with self._lock:
            opened = self._opened.pop(title, None) or self._openers[title]()
            self._opened = dict([*self._opened.items(), (title, opened)][-_COLLECTIONS_KEPT:])
            return opened


def _number(collection: Collection, asked: str) -> int:
    if not (asked.isdecimal() and len(asked) < 10 and int(asked) < len(collection.concepts)):
        raise ConceptAtlasError(
            f"There are {len(collection.concepts):,} concepts here, and none has the number "
            f"{asked}. Choose another list or number."
        )
    return int(asked)


def _shown(collection: Collection, index: int) -> dict[str, Any]:
    key, title, words = collection.concepts[index]
    cloud = [[word, printable(word), n] for word, n in words.most_common(_WORDS_IN_A_CLOUD)]
    return {"at": index, "key": key, "title": title, "words": cloud, "distinct": len(words)}
