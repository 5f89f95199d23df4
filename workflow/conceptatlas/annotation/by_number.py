"""The routes that address a concept by its number. Scripts use them, and the page does not."""

from typing import Any

from conceptatlas.annotation.session import Session
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.layers.agreement import agreement


def overview(session: Session) -> dict[str, Any]:
    listed = session.collection("", "anyone")
    shared = {key: listed[key] for key in ("collections", "labels")}
    return shared | {"agreement": agreement(session.answers())}


def concept(session: Session, collection: str, at: str, annotator: str) -> dict[str, Any]:
    listed = session.collection(collection, annotator)
    concepts, answers = listed["concepts"], dict(listed["answers"])
    own = concepts[_number(concepts, at)]

    def shown(number: int) -> dict[str, Any]:
        key, title = concepts[number]["key"], concepts[number]["title"]
        return {"at": number, "key": key, "title": title} | session.clouds(collection, key)[key]

    sibling = None if own["sibling"] is None else shown(own["sibling"])
    pair = sorted([own["key"], sibling["key"]]) if sibling else []
    return {
        "concept": shown(int(at)),
        "sibling": sibling,
        "answers": {
            "meaningful": answers.get(f"meaningful {own['key']}"),
            "merge": answers.get(" ".join(["merge", *pair])),
            "labels": answers.get(f"labels {own['key']}", ()),
        },
        "answered": [f"meaningful {other['key']}" in answers for other in concepts],
    }


def sentences(session: Session, collection: str, at: str, word: str) -> Any:
    concepts = session.collection(collection, "anyone")["concepts"]
    return session.sentences(collection, concepts[_number(concepts, at)]["key"], word)


def _number(concepts: list[Any], at: str) -> int:
    if not (at.isdecimal() and len(at) < 10 and int(at) < len(concepts)):
        raise ConceptAtlasError(
            f"There are {len(concepts):,} concepts here, and none has the number {at}. "
            "Choose another list or number."
        )
    return int(at)
