"""What the page asks for, and what it hands in."""

import threading
import time
from collections import Counter
from pathlib import Path
from typing import Any

from conceptatlas.annotation.collections import Collection, find_collections
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.text import printable
from conceptatlas.layers import answers as store

_WORDS_IN_A_CLOUD = 150
_MOST_CLOUDS = 200
_COLLECTIONS_KEPT = 4
_TICK = 1e-4


class NotSaved(Exception):
    """The answer is in order, and should be sent again."""


class Session:
    """Nobody is shown another's answer about a concept, so that agreement means something.

    The stored answers are read when a list is opened, and never for a step within it.
    """

    def __init__(self, project: Path) -> None:
        self._project, self._openers = project, find_collections(project)
        self._opened: dict[str, tuple[Collection, dict[str, int]]] = {}
        self._opening, self._saving = threading.Lock(), threading.Lock()
        self._times: dict[tuple[str, ...], float] = {}
        self.answers()  # a damaged file should stop the start, and not the first answer

    def collection(self, title: str, annotator: str) -> dict[str, Any]:
        """Return all that the page needs, so that it can take answers without another request."""
        title = title or next(iter(self._openers))
        opened, answers = self._collection(title)[0], self.answers()
        name = store.tidy(annotator).casefold()
        used = Counter(
            level
            for answer in answers
            for label in (answer.value or () if answer.question == "labels" else ())
            for level in store.with_ancestors(label)
        )
        return {
            "title": title,
            "collections": [*self._openers],
            "concepts": [
                {"key": concept.key, "title": concept.title, "sibling": sibling}
                for concept, sibling in zip(opened.concepts, opened.siblings, strict=True)
            ],
            "answers": [
                (" ".join(answer.about), answer.value)
                for answer in answers
                if answer.slot[0] == name
            ],
            "labels": [label for label, _ in used.most_common()],
        }

    def clouds(self, collection: str, keys: str) -> dict[str, Any]:
        """Return the first words of each concept."""
        return {key: self._cloud(collection, key) for key in keys.split(",")[:_MOST_CLOUDS]}

    def words(self, collection: str, key: str) -> dict[str, Any]:
        return self._cloud(collection, key, most=None)

    def sentences(self, collection: str, key: str, word: str) -> Any:
        opened, index = self._concept(collection, key)
        return opened.sentences(index, word)

    def save(self, collection: str, given: Any) -> None:
        """An answer is kept even if its concept is gone, as after a rerun while it waited."""
        answer, subjects = store.Answer.parse(given), []
        for key in answer.about[1:]:
            try:
                opened, index = self._concept(collection, key)
            except (ConceptAtlasError, OSError):
                continue
            origin = f"{collection}: {opened.concepts[index].title}"
            subjects.append((key, origin, opened.members(index)))
        with self._saving:
            # Later than what it replaces, whatever clock stamped that.
            now = max(time.time(), self._times.get(answer.slot, 0) + _TICK)
            answer = answer.model_copy(update={"time": now, "collection": collection or None})
            try:
                store.save(self._project / store.FOLDER / store.OWN_FILE, answer, subjects)
            except (ConceptAtlasError, OSError) as error:
                raise NotSaved(str(error)) from error
            self._times[answer.slot] = now

    def answers(self) -> list[store.Answer]:
        with self._saving:
            latest = store.latest_answers(store.answer_files(self._project))
            self._times = {slot: answer.time for slot, answer in latest.items()}
        return [answer for answer in latest.values() if answer.value]

    def _cloud(
        self, collection: str, key: str, most: int | None = _WORDS_IN_A_CLOUD
    ) -> dict[str, Any]:
        opened, index = self._concept(collection, key)
        words = opened.concepts[index].words
        cloud = [
            [word, printable(word), times, opened.has_sentences(word)]
            for word, times in words.most_common(most)
        ]
        return {"words": cloud, "distinct": len(words)}

    def _concept(self, collection: str, key: str) -> tuple[Collection, int]:
        opened, index_of = self._collection(collection)
        if key not in index_of:
            raise ConceptAtlasError("The results have changed since. Load this page again.")
        return opened, index_of[key]

    def _collection(self, title: str) -> tuple[Collection, dict[str, int]]:
        if title not in self._openers:
            raise ConceptAtlasError(f"These results have no '{title}'. Choose from the list.")
        with self._opening:
            if (entry := self._opened.pop(title, None)) is None:
                opened = self._openers[title]()
                index_of = {concept.key: index for index, concept in enumerate(opened.concepts)}
                entry = opened, index_of
            self._opened = dict([*self._opened.items(), (title, entry)][-_COLLECTIONS_KEPT:])
            return entry
