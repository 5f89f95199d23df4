"""Readers of SuperGLUE's other tasks, in their nested form and in Hugging Face's flat one.

A question with several candidates becomes one yes-or-no example for each.
"""

import json
from collections.abc import Iterator

from conceptatlas.datasets.examples import Example, Record, class_of, field, place_of, text_of

COMMITMENT = ("entailment", "contradiction", "neutral")
_ASKS_FOR = {"cause": "What was the cause?", "effect": "What happened as a result?"}


def copa(record: Record) -> Iterator[Example]:
    question = f"{text_of(record, 'premise')} {_ASKS_FOR[record['question']]}"
    choices = [text_of(record, key) for key in ("choice1", "choice2")]
    for number, choice in enumerate(choices):
        yield Example(question, choice, number == class_of(record), json.dumps([question, choices]))


def multirc(record: Record) -> Iterator[Example]:
    if "paragraph" in record:
        passage, numbers = text_of(record, "paragraph"), record["idx"]
        second = f"{text_of(record, 'question')} {text_of(record, 'answer')}"
        yield Example(
            passage, second, class_of(record), f"{numbers['paragraph']} {numbers['question']}"
        )
        return
    passage = field(record, "passage")
    for question in passage["questions"]:
        for answer in question["answers"]:
            numbers = {"paragraph": record["idx"], "question": question["idx"]}
            flat = {"paragraph": passage["text"], "question": question["question"], "idx": numbers}
            yield from multirc(flat | {"answer": answer["text"], "label": field(answer, "label")})


def record_cloze(record: Record) -> Iterator[Example]:
    if "qas" in record:
        text, spans = record["passage"]["text"], record["passage"]["entities"]
        entities = [text[span["start"] : span["end"] + 1] for span in spans]
        for question in record["qas"]:
            answers = [answer["text"] for answer in field(question, "answers")]
            numbers = {"passage": record["idx"], "query": question["idx"]}
            flat = {"passage": text, "query": question["query"], "entities": entities}
            yield from record_cloze(flat | {"answers": answers, "idx": numbers})
        return
    query, answers = text_of(record, "query"), sorted(set(record["answers"]))
    if not answers or "@placeholder" not in query:
        raise ValueError("a query needs a @placeholder and an answer")
    passage, group = text_of(record, "passage"), "{passage} {query}".format_map(record["idx"])
    for entity in sorted(set(record["entities"])):
        filled = query.replace("@placeholder", entity)
        yield Example(passage, filled, entity in answers, group, entity, answers)


def wic(record: Record) -> Iterator[Example]:
    first, second = (
        _marked(
            text_of(record, f"sentence{side}"),
            place_of(record[f"start{side}"]),
            place_of(record[f"end{side}"]),
        )
        for side in (1, 2)
    )
    yield Example(first, second, class_of(record))


def wsc(record: Record) -> Iterator[Example]:
    """The pronoun is marked in the text, and the noun that it may stand for follows."""
    target, words = record.get("target", record), text_of(record, "text").split(" ")
    place = place_of(target["span2_index"])
    words[place] = _marked(words[place], 0, len(words[place]))
    yield Example(" ".join(words), text_of(target, "span1_text"), class_of(record))


def _marked(text: str, start: int, stop: int) -> str:
    if not 0 <= start < stop <= len(text):
        raise ValueError("a word's place lies outside its text")
    return f"{text[:start]}* {text[start:stop]} *{text[stop:]}"
